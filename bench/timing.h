#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <thread>

#include "base/parallel.h"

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

// The seconds of work(0) on one thread, and on two. The third figure is what the machine allows: half the
// time of work(0) and work(1) side by side, each on one thread. They take turns, so that a slow spell falls
// on all.
template <typename Work>
std::array<double, 3> fastest_on_one_and_two_threads(int turns, const Work& work) {
  const auto alone = [&] { work(0); };
  const auto side_by_side = [&] {
    const std::jthread other(work, 1);
    work(0);
  };
  constexpr std::chrono::milliseconds kTurn(500);
  std::array<double, 3> fastest{};
  fastest.fill(std::numeric_limits<double>::max());
  for (int turn = 0; turn < turns; ++turn) {
    set_thread_count(1);
    fastest[0] = std::min(fastest[0], fastest_of(1, alone, kTurn));
    fastest[2] = std::min(fastest[2], fastest_of(1, side_by_side, kTurn) / 2);
    set_thread_count(2);
    fastest[1] = std::min(fastest[1], fastest_of(1, alone, kTurn));
  }
  return fastest;
}

}  // namespace nearjoin
