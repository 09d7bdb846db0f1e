#include "base/temporary_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace nearjoin::inline base {
namespace {

TemporarySpace space;
std::atomic<std::uint64_t> bytes_in_use = 0;
std::atomic<std::uint64_t> files_in_use = 0;

bool take(std::atomic<std::uint64_t>& in_use, std::uint64_t more, std::uint64_t limit) {
  for (std::uint64_t used = in_use; more <= limit - used;) {
    if (in_use.compare_exchange_weak(used, used + more)) return true;
  }
  return false;
}

std::filesystem::path folder() {
  return space.folder.empty() ? std::filesystem::temp_directory_path() : space.folder;
}

[[noreturn]] void throw_file_error(int error) {
  if (error == EMFILE || error == ENFILE)
    throw Error(ErrorCode::overloaded, "too many temporary files are open; try again shortly");
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  const std::string place =
      space.folder.empty() ? verbatim(folder().native()) + " (TMPDIR chooses the folder)" : "the data folder";
  throw Error(
      is_full ? ErrorCode::disk_full : ErrorCode::internal,
      fmt::format("a temporary file in {} failed: {}{}", place, std::generic_category().message(error),
                  is_full ? "; free some space and try again" : ""));
}

[[noreturn]] void throw_past_limit(bool is_alone) {
  throw Error(is_alone ? ErrorCode::too_large : ErrorCode::overloaded,
              fmt::format("temporary files would take more than {} bytes; {}send less at once, or raise "
                          "--max-temporary",
                          space.most_bytes, is_alone ? "" : "try again when other work has ended, "));
}

}  // namespace

void set_temporary_space(TemporarySpace chosen) { space = std::move(chosen); }

std::uint64_t temporary_bytes_in_use() { return bytes_in_use; }

void TemporaryFile::open() {
  std::string path = folder() / "nearjoin-XXXXXX";
  if (!take(files_in_use, 1, space.most_files)) throw_file_error(EMFILE);
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) {
    --files_in_use;
    throw_file_error(errno);
  }
  unlink(path.c_str());
}

void TemporaryFile::write_at(std::uint64_t offset, std::string_view bytes) {
  if (bytes.empty()) return;
  if (descriptor_ < 0) open();
  const std::uint64_t growth = std::max(offset + bytes.size(), size_) - size_;
  if (!take(bytes_in_use, growth, space.most_bytes)) throw_past_limit(size_ + growth > space.most_bytes);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0) {
      bytes_in_use -= growth;
      throw_file_error(errno);
    }
    done += count;
  }
  size_ += growth;
}

std::size_t TemporaryFile::read_at(std::uint64_t offset, std::span<char> out) const {
  const std::size_t wanted = std::min<std::uint64_t>(out.size(), size_ - std::min(offset, size_));
  for (std::size_t done = 0; done < wanted;) {
    const ssize_t count = pread(descriptor_, &out[done], wanted - done, static_cast<off_t>(offset + done));
    if (count <= 0) throw_file_error(count == 0 ? EIO : errno);
    done += count;
  }
  return wanted;
}

void TemporaryFile::clear() {
  if (descriptor_ < 0) return;
  close(std::exchange(descriptor_, -1));
  --files_in_use;
  bytes_in_use -= std::exchange(size_, 0);
}

}  // namespace nearjoin::inline base
