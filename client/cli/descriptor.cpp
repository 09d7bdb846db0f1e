#include "client/cli/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace nearjoin::cli {

Stamp Stamp::of(const struct stat& status) {
  // Times past the year 2262 wrap around, and still tell states apart.
  const auto nanoseconds = [](timespec time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

std::optional<Stamp> Stamp::of(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return of(status);
}

void require(std::int64_t result, std::string_view verb, std::string_view path) {
  if (result >= 0) return;
  const std::error_code cause(errno, std::generic_category());
  throw std::system_error(cause, fmt::format("cannot {} {}", verb, path));
}

Descriptor::Descriptor(std::string path, int flags, mode_t mode)
    : path_(std::move(path)), number_(open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode)) {
  require(number_, "open", path_);
}

Descriptor::~Descriptor() { close(number_); }

struct stat Descriptor::status() const {
  struct stat status{};
  require(fstat(number_, &status), "read", path_);
  return status;
}

std::string Descriptor::read(std::uint64_t offset, std::uint64_t most) const {
  std::string bytes(most, 0);
  std::size_t done = 0;
  for (ssize_t count = 1; count > 0 && done < most; done += count) {
    count = pread(number_, &bytes[done], most - done, static_cast<off_t>(offset + done));
    require(count, "read", path_);
  }
  bytes.resize(done);
  return bytes;
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    require(count, "write", path_);
    bytes.remove_prefix(count);
  }
}

void Descriptor::sync() const {
  // Some file systems cannot sync a folder.
  if (fsync(number_) != 0 && errno != EINVAL) require(-1, "write", path_);
}

}  // namespace nearjoin::cli
