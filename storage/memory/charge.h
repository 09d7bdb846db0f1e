#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "index/tables/memory.h"

namespace nearjoin::storage {

// Bytes that count on a meter for as long as this lasts. The meter must outlive it.
class Charge {
 public:
  explicit Charge(index::MemoryMeter& meter) : meter_(meter) {}
  ~Charge() { meter_ -= bytes_; }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

  void set(std::uint64_t bytes) { meter_ += bytes - std::exchange(bytes_, bytes); }  // a fall wraps around
  std::uint64_t bytes() const { return bytes_; }

 private:
  index::MemoryMeter& meter_;
  std::uint64_t bytes_ = 0;
};

// Returns the bytes that this thread has allocated, less those that it has freed. Only the allocator of
// allocator.cpp can tell, so with any other this is always 0.
std::int64_t heap_of_this_thread();

// Calls make(), which returns a unique_ptr, and charges all the memory that the result holds to the meter.
template <typename Make>
auto make_charged(index::MemoryMeter& meter, Make make) {
  const std::int64_t before = heap_of_this_thread();
  auto made = make();
  const auto bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(heap_of_this_thread() - before, 0));
  meter += bytes;
  using Made = const typename decltype(made)::element_type;
  return std::shared_ptr<Made>(made.release(), [&meter, bytes](Made* freed) {
    std::default_delete<Made>()(freed);
    meter -= bytes;
  });
}

}  // namespace nearjoin::storage
