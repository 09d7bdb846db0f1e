#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>

#include "index/parallel.h"

namespace nearjoin {

// In seconds. It runs at least so often and for a second and a half, since short runs are mostly noise.
template <typename Work>
double fastest_of(int runs, const Work& work,
                  std::chrono::milliseconds least = std::chrono::milliseconds(1500)) {
  auto fastest = std::chrono::duration<double>::max();
  const auto until = std::chrono::steady_clock::now() + least;
  for (int run = 0; run < runs || std::chrono::steady_clock::now() < until; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  return fastest.count();
}

// The two take turns, so that a slow spell of the machine falls on both.
template <typename Work>
std::array<double, 2> fastest_on_one_and_two_threads(int turns, const Work& work) {
  std::array fastest{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
  for (int turn = 0; turn < 2 * turns; ++turn) {
    set_thread_count(turn % 2 + 1);
    fastest[turn % 2] = std::min(fastest[turn % 2], fastest_of(1, work, std::chrono::milliseconds(500)));
  }
  return fastest;
}

}  // namespace nearjoin
