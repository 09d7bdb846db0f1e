#include <nlohmann/json.hpp>
#include <numeric>

#include "bench/suites.h"
#include "bench/timing.h"
#include "index/tables/memory.h"

namespace nearjoin {

nlohmann::json bench_bandwidth(const nlohmann::json& /*plan*/) {
  constexpr std::size_t kBytes = 1 << 29;
  constexpr std::size_t kLineWords = 8;
  constexpr std::size_t kLines = kBytes / sizeof(std::uint64_t) / kLineWords;
  constexpr std::size_t kAhead = 32;
  const index::Buffer buffer = index::allocate_buffer(kBytes, nullptr);
  std::uint64_t* words = buffer.get();
  std::iota(words, words + kLines * kLineWords, 0);

  std::uint64_t sum = 0;
  const auto rate_of = [&](auto line_at) {
    return kBytes / fastest_of(3, [&] {
             for (std::size_t i = 0; i < kLines; ++i) {
               __builtin_prefetch(words + line_at(i + kAhead) % kLines * kLineWords);
               sum += words[line_at(i) % kLines * kLineWords];
             }
           });
  };
  const double in_order = rate_of([](std::uint64_t i) { return i; });
  const double at_random = rate_of([](std::uint64_t i) { return (i * i + i) * 0x9e3779b97f4a7c15 >> 32; });
  return {{"in_order", in_order}, {"at_random", at_random}, {"sum", sum}};
}

}  // namespace nearjoin
