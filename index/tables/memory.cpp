#include "index/tables/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <set>

namespace nearjoin::index {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = 2 << 20;
constexpr std::size_t kRegion = 64 << 20;
constexpr std::size_t kSmallest = 8 << 10;  // smaller buffers come from the general allocator

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

// Best fit, with free neighbours merged.
class HugePageHeap {
 public:
  char* take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    auto fit = by_size_.lower_bound({size, nullptr});
    if (fit == by_size_.end()) {
      grow(std::max(size, kRegion));
      fit = by_size_.lower_bound({size, nullptr});
    }
    const auto [found, start] = *fit;
    forget(by_start_.find(start));
    if (found > size) note_free(start + size, found - size);
    return start;
  }

  void give(char* start, std::size_t size) {
    const std::scoped_lock lock(mutex_);
    if (const auto next = by_start_.find(start + size); next != by_start_.end()) {
      size += next->second;
      forget(next);
    }
    if (auto before = by_start_.lower_bound(start);
        before != by_start_.begin() && (--before, before->first + before->second == start)) {
      start = before->first;
      size += before->second;
      forget(before);
    }
    note_free(start, size);
  }

  void release(std::size_t page) {
    const std::scoped_lock lock(mutex_);
    for (auto free = by_size_.lower_bound({page, nullptr}); free != by_size_.end(); ++free) {
      auto [size, start] = *free;
      void* first = start;
      if (std::align(page, page, first, size) != nullptr) ::madvise(first, size / page * page, MADV_DONTNEED);
    }
  }

 private:
  void grow(std::size_t least) {
    const std::size_t size = round_up(least, kHugePage);
    std::size_t mapped = size + kHugePage;
    void* start = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    std::align(kHugePage, size, start, mapped);
    ::madvise(start, size, MADV_HUGEPAGE);
    note_free(static_cast<char*>(start), size);
  }
  void note_free(char* start, std::size_t size) {
    by_start_.emplace(start, size);
    by_size_.emplace(size, start);
  }
  void forget(std::map<char*, std::size_t>::iterator free) {
    by_size_.erase({free->second, free->first});
    by_start_.erase(free);
  }

  std::mutex mutex_;
  std::map<char*, std::size_t> by_start_;
  std::set<std::pair<std::size_t, char*>> by_size_;
};

// Never destroyed: buffers may outlive any static object.
HugePageHeap& heap() {
  static auto* const instance = new HugePageHeap;
  return *instance;
}

}  // namespace

Buffer allocate_buffer(std::size_t bytes, MemoryMeter* meter) {
  const std::size_t size = round_up(bytes, kCacheLine);
  void* start = size < kSmallest ? ::operator new(size) : heap().take(size);
  if (meter != nullptr) *meter += size;
  return {static_cast<std::uint64_t*>(start), [meter, size](void* freed) {
            size < kSmallest ? ::operator delete(freed) : heap().give(static_cast<char*>(freed), size);
            if (meter != nullptr) *meter -= size;
          }};
}

void release_free_pages(PageSize size) {
  heap().release(size == PageSize::huge ? kHugePage : ::getpagesize());
}

}  // namespace nearjoin::index
