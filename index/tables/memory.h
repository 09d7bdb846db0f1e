#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

// Memory for what is read at random. It comes in huge pages, which make a probe much cheaper, and which a
// general allocator would split as it gives memory back.
namespace nearjoin::index {

// The bytes held by the buffers that were charged to it, wherever they are still in use.
using MemoryMeter = std::atomic<std::uint64_t>;

using Buffer = std::shared_ptr<std::uint64_t>;

// Uninitialised. The meter may be null; otherwise it must outlive the buffer.
Buffer allocate_buffer(std::size_t bytes, MemoryMeter* meter);

// Gives the huge pages that no buffer uses back to the system.
void release_free_pages();

}  // namespace nearjoin::index
