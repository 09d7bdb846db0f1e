#include "storage/memory/charge.h"

#include "storage/memory/allocator.h"

namespace nearjoin::storage {

// Linking allocator.cpp replaces these.
[[gnu::weak]] std::int64_t heap_of_this_thread() { return 0; }
[[gnu::weak]] void EagerRelease::count(int /*change*/) {}

}  // namespace nearjoin::storage
