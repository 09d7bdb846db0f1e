#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/quota.h"

namespace nearjoin::server {

// Holds bytes for later: in memory while they are few and other spools leave room, then in an unlinked
// file. Reads may run side by side, but not beside a change.
class Spool {
 public:
  // The folder's path must outlive the spool.
  explicit Spool(const std::filesystem::path& folder) : folder_(folder) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() { clear(); }

  // Bounds the files that all spools together hold open.
  static void limit_files(std::size_t count);

  // Reserves memory for so many more bytes. If that fails, it returns false, and append() will use the disk.
  bool find_room_for(std::size_t bytes);

  // Throws disk_full if the disk has no room, and overloaded if no file can be opened.
  void append(std::string_view bytes);
  void clear();

  // Returns how many bytes it copied; fewer than asked only at the end.
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const;
  std::uint64_t size() const { return file_bytes_ + tail_.size(); }
  bool is_on_disk() const { return file_ >= 0; }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  void move_tail_to_file();

  const std::filesystem::path& folder_;
  std::vector<Quota::Share>
      blocks_;  // The first block of memory is free, and each further one takes a share.
  Quota::Share file_share_;
  int file_ = -1;
  std::uint64_t file_bytes_ = 0;
  std::string tail_;  // These bytes follow the file's.
};

}  // namespace nearjoin::server
