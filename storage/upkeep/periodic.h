#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include "base/query_context.h"

namespace nearjoin::storage {

// Runs a chore on a thread of its own, with a pause between runs, until destroyed. Failures are logged.
class Periodic {
 public:
  // The context throws once the thread is to stop.
  using Chore = std::function<void(const QueryContext&)>;

  Periodic(std::string name, std::chrono::milliseconds pause, Chore chore);

  void ask_to_stop() { thread_.request_stop(); }

 private:
  std::jthread thread_;
};

}  // namespace nearjoin::storage
