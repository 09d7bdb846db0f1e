#pragma once

#include <cstddef>
#include <functional>

namespace nearjoin::inline base {

// Sets how many threads share one piece of searching, joining or indexing; 0 means all cores.
void set_thread_count(unsigned threads);
unsigned thread_count();

// Runs body(0) to body(count - 1), the caller's thread among those that do. Rethrows a body's exception.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

// Calls body(begin, end) on even slices of 0 to `count`, as many for each thread as they are worth, up to
// `most_for_a_thread`. More than one evens out the threads' work, but shares fewer reads of the disk.
void for_each_slice(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body,
                    unsigned most_for_a_thread = 1);

// Runs `here` on this thread, where it may block, and `elsewhere` meanwhile on any. Rethrows what either
// threw.
void run_beside(const std::function<void()>& here, const std::function<void()>& elsewhere);

}  // namespace nearjoin::inline base
