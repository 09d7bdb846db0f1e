#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace nearjoin {

// Background work has no deadline of its own; the bound only keeps a failure from hanging.
inline bool eventually(const std::function<bool()>& holds) {
  for (int attempt = 0; attempt < 12'000; ++attempt) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace nearjoin
