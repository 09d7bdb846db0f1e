#include "index/tables/memory.h"

#include <algorithm>
#include <bit>

namespace nearjoin {

std::size_t allocated_size(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 4, 16);
  return (bytes + step - 1) / step * step;
}

Buffer allocate_buffer(std::size_t bytes, MemoryMeter* meter) {
  auto* words = static_cast<std::uint64_t*>(::operator new(bytes));
  const std::size_t charge = allocated_size(bytes);
  if (meter != nullptr) *meter += charge;
  return {words, [meter, charge](std::uint64_t* freed) {
            ::operator delete(freed);
            if (meter != nullptr) *meter -= charge;
          }};
}

}  // namespace nearjoin
