#include "server/http/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/error.h"

namespace nearjoin::server {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{64} << 10;
constexpr std::size_t kMostInMemory = std::size_t{1} << 20;

Quota shared_blocks((std::size_t{16} << 20) / kBlockBytes);
Quota shared_files(SIZE_MAX);

[[noreturn]] void throw_file_error(int error) {
  if (error == EMFILE || error == ENFILE) {
    throw Error(ErrorCode::overloaded, "the server has too many temporary files open; try again shortly");
  }
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw Error(is_full ? ErrorCode::disk_full : ErrorCode::internal,
              "a temporary file in the data folder failed: " + std::generic_category().message(error) +
                  (is_full ? "; free some space and try again" : ""));
}

}  // namespace

void Spool::limit_files(std::size_t count) { shared_files.set_limit(count); }

bool Spool::find_room_for(std::size_t bytes) {
  const std::size_t needed = tail_.size() + bytes;
  if (needed > kMostInMemory) return false;
  while ((blocks_.size() + 1) * kBlockBytes < needed) {
    Quota::Share block = shared_blocks.take();
    if (!block) return false;
    blocks_.push_back(std::move(block));
  }
  return true;
}

void Spool::append(std::string_view bytes) {
  if (!find_room_for(bytes.size())) move_tail_to_file();
  tail_.append(bytes);
}

void Spool::move_tail_to_file() {
  if (file_ < 0) {
    file_share_ = shared_files.take();
    if (!file_share_) throw_file_error(EMFILE);
    std::string path = folder_ / "spool-XXXXXX";
    file_ = mkostemp(path.data(), O_CLOEXEC);
    if (file_ < 0) throw_file_error(errno);
    unlink(path.c_str());
  }
  for (std::size_t done = 0; done < tail_.size();) {
    const ssize_t count =
        pwrite(file_, tail_.data() + done, tail_.size() - done, static_cast<off_t>(file_bytes_ + done));
    if (count < 0) throw_file_error(errno);
    done += count;
  }
  file_bytes_ += tail_.size();
  tail_.clear();
}

void Spool::clear() {
  if (file_ >= 0) close(file_);
  file_ = -1;
  file_share_.reset();
  file_bytes_ = 0;
  std::string().swap(tail_);
  blocks_.clear();
}

std::size_t Spool::read_at(std::uint64_t offset, std::span<char> out) const {
  if (offset >= size()) return 0;
  std::size_t done = 0;
  while (done < out.size() && offset + done < file_bytes_) {
    const std::size_t wanted = std::min<std::uint64_t>(out.size() - done, file_bytes_ - offset - done);
    const ssize_t count = pread(file_, out.data() + done, wanted, static_cast<off_t>(offset + done));
    if (count <= 0) throw_file_error(count == 0 ? EIO : errno);
    done += count;
  }
  if (done < out.size())
    done += tail_.copy(out.data() + done, out.size() - done, offset + done - file_bytes_);
  return done;
}

}  // namespace nearjoin::server
