#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nearjoin::cli {

// Tells one state of a file from any later one. The times are in nanoseconds.
struct Stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;  // which, unlike `modified`, no program can set back

  static Stamp of(const struct stat& status);
  // Gives nothing unless a regular file is there. A link is not one.
  static std::optional<Stamp> of(const std::string& path);
  bool operator==(const Stamp&) const = default;
};

// Takes the result of a system call, and throws std::system_error with "cannot VERB PATH" if it failed.
void require(std::int64_t result, std::string_view verb, std::string_view path);

// An open file or folder. Opening never waits, even for a FIFO. All failures throw std::system_error.
class Descriptor {
 public:
  Descriptor(std::string path, int flags, mode_t mode = 0600);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  struct stat status() const;
  // Gives fewer bytes only at the end of the file.
  std::string read(std::uint64_t offset, std::uint64_t most) const;
  std::string read_all() const { return read(0, status().st_size); }
  void write(std::string_view bytes) const;
  void sync() const;

 private:
  std::string path_;
  int number_;
};

}  // namespace nearjoin::cli
