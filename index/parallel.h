#pragma once

#include <cstddef>
#include <functional>

namespace nearjoin {

// Sets how many threads share one piece of searching, joining or indexing; 0 means all cores.
void set_thread_count(unsigned threads);
unsigned thread_count();

// Runs body(0) to body(count - 1), the caller's thread among those that do. Rethrows a body's exception.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

// Runs `here` on this thread, where it may block, and `elsewhere` meanwhile on any. Rethrows what either
// threw.
void run_beside(const std::function<void()>& here, const std::function<void()>& elsewhere);

}  // namespace nearjoin
