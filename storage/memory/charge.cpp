#include "storage/memory/charge.h"

namespace nearjoin::storage {

// Linking allocator.cpp replaces this.
[[gnu::weak]] std::int64_t heap_of_this_thread() { return 0; }

}  // namespace nearjoin::storage
