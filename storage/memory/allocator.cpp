// jemalloc's settings. Working memory is made on one thread and freed on another, so one arena lets all of
// them reuse it; what stays unused for a second goes back to the system.

#include "storage/memory/allocator.h"

#include <jemalloc/jemalloc.h>

#include <limits>
#include <mutex>

#include "storage/memory/charge.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is jemalloc's
const char* malloc_conf =
    "narenas:1,oversize_threshold:0,background_thread:true,dirty_decay_ms:1000,tcache_max:1024";

namespace {

// The first arena is made before oversize_threshold is read. Left so, it would give back any 8 MiB at once,
// and each large commit would fault its memory in again. A jemalloc that refuses the key is only slower.
[[gnu::constructor]] void keep_large_blocks_too() {
  std::size_t never = std::numeric_limits<std::size_t>::max();
  mallctl("arena.0.oversize_threshold", nullptr, nullptr, &never, sizeof(never));
}

std::int64_t count_of(const char* name) {
  std::int64_t count = 0;
  std::size_t size = sizeof(count);
  mallctl(name, &count, &size, nullptr, 0);
  return count;
}

}  // namespace

void nearjoin::storage::EagerRelease::count(int change) {
  static std::mutex mutex;
  static int alive = 0;
  const std::scoped_lock lock(mutex);
  alive += change;
  ssize_t decay_ms = 0;
  std::size_t size = sizeof(decay_ms);
  if (alive == 0) mallctl("opt.dirty_decay_ms", &decay_ms, &size, nullptr, 0);
  mallctl("arena.0.dirty_decay_ms", nullptr, nullptr, &decay_ms, size);
}

std::int64_t nearjoin::storage::heap_of_this_thread() {
  return count_of("thread.allocated") - count_of("thread.deallocated");
}
