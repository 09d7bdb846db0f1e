#pragma once

#include <exception>
#include <functional>
#include <stop_token>

namespace nearjoin::inline base {

// Unwinds work that nobody waits for. It is no Error, so that nothing takes it for a fault of the input or of
// the disk.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "the work was cancelled"; }
};

// Throws Cancelled if the work that this thread does has been told to stop, and does nothing outside any
// CancellationScope. It takes a few nanoseconds. Every loop whose length depends on the input calls it at
// least every few milliseconds, at a point where unwinding leaves nothing half changed. Never call it in a
// destructor or beneath RocksDB.
void stop_if_cancelled();

// While it lasts, says what stops this thread's work. The functions of parallel.h hand the scope on to their
// workers. A thread of one's own needs its own scope:
//
//   std::jthread([](std::stop_token stop) {
//     const CancellationScope scope(stop);
//     try { work(); } catch (const Cancelled&) {}
//   });
class CancellationScope {
 public:
  // The token stops the work, and the scopes around this one no longer do.
  explicit CancellationScope(std::stop_token stop);
  // The scopes around this one still hold, and each poll also calls `check`, which may throw anything. It
  // must be cheap and thread-safe.
  explicit CancellationScope(std::function<void()> check);
  // Joins in the work of another thread, whose current() this is.
  explicit CancellationScope(const CancellationScope* other);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

  // For work that must finish once it has begun, or that others wait for too.
  static CancellationScope never() { return CancellationScope(std::stop_token()); }

  // Null outside any scope.
  static const CancellationScope* current();
  // The token that stops this thread's work, for waits on a std::condition_variable_any.
  static std::stop_token token();

 private:
  friend void stop_if_cancelled();

  const CancellationScope* replaced_;
  const CancellationScope* outer_ = nullptr;  // that still holds
  std::stop_token stop_;
  std::function<void()> check_;
};

}  // namespace nearjoin::inline base
