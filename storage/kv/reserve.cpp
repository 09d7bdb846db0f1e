#include "storage/kv/reserve.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kStep = 16 << 10;                  // the file's size is a multiple of this
constexpr std::uint64_t kAmple = std::uint64_t{16} << 30;  // of free space
constexpr std::uint64_t kVast = std::uint64_t{1} << 60;

constexpr std::uint64_t rounded_up(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

std::filesystem::space_info space_at(const std::filesystem::path& folder) {
  std::error_code failure;
  const std::filesystem::space_info space = std::filesystem::space(folder, failure);
  return failure || space.capacity == 0 ? std::filesystem::space_info{kVast, kVast, kVast} : space;
}

}  // namespace

std::uint64_t disk_capacity(const std::filesystem::path& folder) { return space_at(folder).capacity; }

Reserve::Reserve(const std::filesystem::path& rocksdb) : path_(rocksdb / kName) {
  const std::uint64_t capacity = disk_capacity(rocksdb);
  rlimit file_size{};
  ::getrlimit(RLIMIT_FSIZE, &file_size);
  // Even on a tiny disk a compaction can take some megabytes.
  const std::uint64_t share = std::max(capacity / 4, std::min(capacity / 2, 12 * kMiB));
  most_ = std::min<std::uint64_t>({share, 512 * kMiB, file_size.rlim_cur}) / kStep * kStep;
  // Half of this is what deletes can count on, however little the reserve had grown when the disk filled.
  least_ = std::min(std::clamp(capacity / 16, kMiB / 2, 4 * kMiB), most_);

  // A copy of the file may be sparse, and then holds nothing.
  struct stat status{};
  file_ = ::open(path_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (::fstat(file_, &status) == 0 && status.st_blocks * 512 >= status.st_size)
    held_ = tables_ = status.st_size / kStep * kStep;
  shrink(0);
}

Reserve::~Reserve() { ::close(file_); }

void Reserve::set_serving(bool is_serving) {
  const std::scoped_lock lock(mutex_);
  is_serving_ = is_serving;
  stopped_.notify_all();
}

void Reserve::resize_for(std::uint64_t write_buffers, std::uint64_t tables) {
  const std::scoped_lock lock(mutex_);
  write_buffers_ = write_buffers;
  tables_ = tables;
  is_ample_ = free_space() > kAmple;
  if (held_ > wanted()) shrink(held_ - wanted());
  take_free_space();
}

void Reserve::refill() {
  const std::scoped_lock lock(mutex_);
  take_free_space();
}

// Whatever is written goes to the log now and to a table later, so it counts twice.
bool Reserve::admit(Claim claim, std::uint64_t bytes, std::uint64_t later) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t needed = 2 * (bytes + later);
  bool fits = false;
  if (claim == Claim::growth && is_serving_) {
    fits = has_room_to_grow(needed);
  } else {
    const std::uint64_t kept = claim == Claim::upkeep ? least_ / 2 + write_buffers_ : least_ / 4;
    const std::uint64_t free = free_space();
    fits = (free > 0 || can_draw(kept)) && free + held_ >= kept + needed;
  }
  if (fits) write_buffers_ += bytes;
  return fits;
}

bool Reserve::is_disk_full() {
  const std::scoped_lock lock(mutex_);
  return !has_room_to_grow(0);
}

std::uint64_t Reserve::room() {
  const std::scoped_lock lock(mutex_);
  return free_space() + held_;
}

bool Reserve::draw(Writer writer, std::uint64_t bytes) {
  std::unique_lock lock(mutex_);
  const std::uint64_t kept = writer == Writer::compaction ? least_ : writer == Writer::flush ? least_ / 2 : 0;
  const std::uint64_t spare = (held_ - std::min(held_, kept)) / kStep * kStep;
  if (spare > 0 && shrink(std::min(spare, rounded_up(bytes + 1, kStep)))) return true;
  exhausted_until_ = Clock::now() + 2s;
  return writer != Writer::compaction && !stopped_.wait_for(lock, 50ms, [&] { return !is_serving_; });
}

bool Reserve::is_exhausted() {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < exhausted_until_;
}

std::uint64_t Reserve::free_space() const { return space_at(path_.parent_path()).available; }

// It rises in steps, so that few writes have to extend the file.
std::uint64_t Reserve::wanted() const {
  if (is_ample_) return least_ / kStep * kStep;
  return std::min(rounded_up(least_ + 2 * write_buffers_ + tables_, 16 * kStep), most_);
}

bool Reserve::has_room_to_grow(std::uint64_t bytes) {
  take_free_space();
  const bool is_wary = Clock::now() < wary_until_;
  const bool has_room = held_ >= wanted() && free_space() >= least_ / 4 + bytes + (is_wary ? extra_room_ : 0);
  if (!has_room && !is_wary) {
    extra_room_ = bytes + wanted();
    wary_until_ = Clock::now() + 2s;
  }
  return has_room;
}

// Root can fill a disk beyond what other users may. Then what we give up does not become ours to use.
bool Reserve::can_draw(std::uint64_t kept) {
  while (held_ >= kept + kStep && shrink(kStep)) {
    if (grow(kStep)) return true;
  }
  return false;
}

void Reserve::take_free_space() {
  if (held_ >= wanted()) return;
  std::uint64_t steps = std::min(wanted() - held_, free_space()) / kStep;
  while (steps > 0 && !grow(steps * kStep)) steps /= 2;
}

bool Reserve::grow(std::uint64_t bytes) {
  if (file_ < 0) file_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (::posix_fallocate(file_, static_cast<off_t>(held_), static_cast<off_t>(bytes)) != 0) {
    shrink(0);  // it may have got some of them
    return false;
  }
  held_ += bytes;
  return true;
}

bool Reserve::shrink(std::uint64_t bytes) {
  if (::ftruncate(file_, static_cast<off_t>(held_ - bytes)) != 0) return false;
  held_ -= bytes;
  return true;
}

}  // namespace nearjoin::storage
