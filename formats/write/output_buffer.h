#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

namespace nearjoin::formats {

// Gathers small writes into large ones. What has not been drained at the end is left in view().
class OutputBuffer {
 public:
  static constexpr std::size_t kDrainBytes = std::size_t{128} << 10;

  explicit OutputBuffer(std::function<void(std::string_view)> drain) : drain_(std::move(drain)) {}

  // Where up to so many bytes may be written. Tell written() where they end.
  char* room(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(limit_ - end_)) make_room(bytes);
    return end_;
  }
  void written(char* end) { end_ = end; }

  void append(std::string_view bytes) { written(std::ranges::copy(bytes, room(bytes.size())).out); }
  void push_back(char byte) { append({&byte, 1}); }

  std::string_view view() const { return {bytes_.get(), end_}; }
  // Drops what has not been drained. These bytes take its place, however many they are.
  void replace(std::string_view bytes);
  void drain() {
    drain_(view());
    end_ = bytes_.get();
  }

 private:
  void make_room(std::size_t bytes);
  void grow_for(std::size_t bytes);

  std::function<void(std::string_view)> drain_;
  std::unique_ptr<char[]> bytes_;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace nearjoin::formats
