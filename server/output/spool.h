#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace nearjoin {

// Bytes set aside for later: in memory while they are few, then in an unlinked file. Reads may run side by
// side, but not beside a change.
class Spool {
 public:
  // The folder's path must outlive the spool.
  explicit Spool(const std::filesystem::path& folder) : folder_(folder) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() { clear(); }

  // Whether appending so many bytes would leave the disk alone.
  bool has_room_for(std::size_t bytes) const { return tail_.size() + bytes <= kMemoryBytes; }

  // Throws disk_full if that is why it fails.
  void append(std::string_view bytes);
  void clear();

  // Returns how many bytes it copied; fewer than asked only at the end.
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const;
  std::uint64_t size() const { return file_bytes_ + tail_.size(); }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  static constexpr std::size_t kMemoryBytes = std::size_t{1} << 20;

  void move_tail_to_file();

  const std::filesystem::path& folder_;
  int file_ = -1;
  std::uint64_t file_bytes_ = 0;
  std::string tail_;  // what follows the file's bytes
};

}  // namespace nearjoin
