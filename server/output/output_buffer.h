#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace nearjoin {

// Gathers small writes into large ones. What has not been drained at the end is left in text().
class OutputBuffer {
 public:
  static constexpr std::size_t kDrainBytes = std::size_t{64} << 10;

  explicit OutputBuffer(std::function<void(std::string_view)> drain) : drain_(std::move(drain)) {}

  // Makes room, and returns the string to append to.
  std::string& tail() {
    if (text_.size() >= kDrainBytes) drain();
    return text_;
  }
  void append(std::string_view bytes) { tail().append(bytes); }

  void drain() {
    drain_(text_);
    text_.clear();
  }

  std::string& text() { return text_; }

 private:
  std::function<void(std::string_view)> drain_;
  std::string text_;
};

}  // namespace nearjoin
