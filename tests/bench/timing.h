#pragma once

#include <algorithm>
#include <chrono>

namespace nearjoin {

// In seconds.
template <typename Work>
double fastest_of(int runs, const Work& work) {
  auto fastest = std::chrono::duration<double>::max();
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  return fastest.count();
}

}  // namespace nearjoin
