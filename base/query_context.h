#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "base/error.h"

namespace nearjoin::inline base {

// What one piece of long work carries with it, from its caller down. The default never stops the work.
struct QueryContext {
  using Clock = std::chrono::steady_clock;

  std::function<void()> cancellation;  // throws once nobody waits for the answer
  std::optional<Clock::time_point> deadline;
  std::function<void(double done)> progress;  // is told about how much is done, from 0 to 1

  // Long work calls these between its steps, on the caller's thread. The first stops it by throwing.
  void check() const {
    if (cancellation) cancellation();
    if (deadline && Clock::now() > *deadline)
      throw Error(ErrorCode::overloaded, "the work has run out of time");
  }
  void report(double done) const {
    if (progress) progress(done);
  }

  // The same, but also stopped when `more` throws. It must not outlive this one.
  QueryContext also_checking(std::function<void()> more) const {
    QueryContext both = *this;
    both.cancellation = [this, more = std::move(more)] {
      if (cancellation) cancellation();
      more();
    };
    return both;
  }
};

}  // namespace nearjoin::inline base
