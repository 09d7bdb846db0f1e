#pragma once

#include <atomic>
#include <cstdint>

namespace nearjoin::index {

// How much a key range is read. One Heat is shared by all versions of its range.
class Heat {
 public:
  // Takes no lock, not even the processor's: reads that race may go uncounted.
  void touch(std::uint32_t reads) {
    reads_.store(reads_.load(std::memory_order_relaxed) + reads, std::memory_order_relaxed);
  }

  // Scales the heat by `factor` and adds the reads since the last call. For one thread alone.
  void decay(float factor) {
    set(value() * factor + static_cast<float>(reads_.exchange(0, std::memory_order_relaxed)));
  }

  std::uint32_t new_reads() const { return reads_.load(std::memory_order_relaxed); }
  float value() const { return value_.load(std::memory_order_relaxed); }
  void set(float value) { value_.store(value < kNegligible ? 0 : value, std::memory_order_relaxed); }

 private:
  static constexpr float kNegligible = 1e-6F;

  std::atomic<std::uint32_t> reads_{0};
  std::atomic<float> value_{0};
};

// Under CachePolicy::many_lookups, one read in so many adds heat.
inline constexpr std::uint32_t kReadsForOneHeat = 127;

}  // namespace nearjoin::index
