#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace nearjoin::inline base {

// Where the temporary files of this process lie, and what they may take together.
struct TemporarySpace {
  std::filesystem::path folder;  // if empty, TMPDIR chooses it
  std::uint64_t most_bytes = UINT64_MAX;
  std::uint64_t most_files = UINT64_MAX;
};

// Call it while there is no temporary file. Until then there is no limit.
void set_temporary_space(TemporarySpace space);
std::uint64_t temporary_bytes_in_use();

// A file without a name, which goes with this object or with the process. It is made at the first append, and
// has no buffer, so append large parts. Reads may run side by side, but not beside a change.
class TemporaryFile {
 public:
  TemporaryFile() = default;
  ~TemporaryFile() { clear(); }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  // Throws too_large if this file alone would pass the limit, overloaded if it would with the others, and
  // disk_full if the disk has no room. The file then holds what it held before.
  void append(std::string_view bytes) { write_at(size_, bytes); }
  // Throws the same, but may have overwritten some. A gap that it leaves reads as zeros.
  void write_at(std::uint64_t offset, std::string_view bytes);
  // Returns how many bytes it copied; fewer than asked only at the end.
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const;
  std::uint64_t size() const { return size_; }

  // Gives the space back, which may wait for the disk.
  void clear();

 private:
  void open();

  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

}  // namespace nearjoin::inline base
