#include "storage/kv/sync_mark.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace nearjoin::storage {
namespace {

constexpr const char* kName = "SYNCED";

// The number and its complement, so that a torn or damaged mark says nothing.
using Words = std::array<std::uint64_t, 2>;

}  // namespace

std::optional<std::uint64_t> SyncMark::read(const std::filesystem::path& rocksdb) {
  Words words{};
  std::ifstream(rocksdb / kName, std::ios::binary).read(reinterpret_cast<char*>(words.data()), sizeof words);
  return words[0] == ~words[1] ? std::optional(words[0]) : std::nullopt;
}

SyncMark::SyncMark(const std::filesystem::path& rocksdb)
    : file_(::open((rocksdb / kName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644)) {
  if (const auto marked = read(rocksdb)) {
    sequence_ = *marked;
  } else {
    write();
    ::fsync(file_);
  }
}

SyncMark::~SyncMark() { ::close(file_); }

void SyncMark::raise_to(std::uint64_t sequence) {
  const std::scoped_lock lock(mutex_);
  sequence_ = std::max(sequence_, sequence);
  write();
}

void SyncMark::write() const {
  const Words words{sequence_, ~sequence_};
  [[maybe_unused]] const ssize_t or_the_old_mark_stays = ::pwrite(file_, words.data(), sizeof words, 0);
}

}  // namespace nearjoin::storage
