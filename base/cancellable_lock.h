#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "base/cancellation.h"

namespace nearjoin::inline base {

// Locks a mutex that others may hold for long. The wait throws as stop_if_cancelled() does.
inline std::unique_lock<std::mutex> lock_unless_cancelled(std::mutex& mutex) {
  while (!mutex.try_lock()) {
    stop_if_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {mutex, std::adopt_lock};
}

}  // namespace nearjoin::inline base
