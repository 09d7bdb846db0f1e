#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace nearjoin {

// The bytes held by the buffers that were charged to it, wherever they are still in use.
using MemoryMeter = std::atomic<std::uint64_t>;

using Buffer = std::shared_ptr<std::uint64_t>;

// Uninitialised. The meter may be null; otherwise it must outlive the buffer.
Buffer allocate_buffer(std::size_t bytes, MemoryMeter* meter);

// What allocate_buffer charges: allocators hand out four sizes to each doubling.
std::size_t allocated_size(std::size_t bytes);

}  // namespace nearjoin
