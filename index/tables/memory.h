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

enum class PageSize : std::uint8_t { huge, small };

// Gives the pages that no buffer uses back to the system. To give small ones splits the huge pages that they
// lie in, so that is for memory which is needed elsewhere.
void release_free_pages(PageSize size = PageSize::huge);

}  // namespace nearjoin::index
