#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/temporary_file.h"
#include "server/http/memory_lane.h"

namespace nearjoin::server {

// Holds bytes for later: in memory while they are few and the lane has room, then in a temporary file. Reads
// may run side by side, but not beside a change.
class Spool {
 public:
  // So many bytes always fit in memory. They are its owner's to count.
  static constexpr std::size_t kFreeBytes = std::size_t{4} << 10;

  explicit Spool(MemoryLane& lane) : share_(lane) {}

  // Reserves memory for so many more bytes. If that fails, it returns false, and append() will use the disk.
  bool find_room_for(std::size_t bytes);

  // Throws as TemporaryFile::append does.
  void append(std::string_view bytes);
  void clear();

  // Returns how many bytes it copied; fewer than asked only at the end.
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const;
  std::uint64_t size() const { return file_.size() + tail_.size(); }
  bool is_on_disk() const { return file_.size() > 0; }

 private:
  MemoryLane::Share share_;
  TemporaryFile file_;
  std::vector<char> tail_;  // These bytes follow the file's.
};

}  // namespace nearjoin::server
