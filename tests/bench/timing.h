#pragma once

#include <algorithm>
#include <chrono>

namespace nearjoin {

// In seconds. It runs at least so often and for a second and a half, since short runs are mostly noise.
template <typename Work>
double fastest_of(int runs, const Work& work) {
  auto fastest = std::chrono::duration<double>::max();
  const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(1500);
  for (int run = 0; run < runs || std::chrono::steady_clock::now() < until; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  return fastest.count();
}

}  // namespace nearjoin
