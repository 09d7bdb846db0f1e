#include "base/cancellation.h"

#include <utility>

namespace nearjoin::inline base {
namespace {

thread_local const CancellationScope* innermost = nullptr;

}  // namespace

void stop_if_cancelled() {
  for (const CancellationScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    if (scope->stop_.stop_requested()) throw Cancelled();
    if (scope->check_) scope->check_();
  }
}

CancellationScope::CancellationScope(std::stop_token stop)
    : replaced_(std::exchange(innermost, this)), stop_(std::move(stop)) {}

CancellationScope::CancellationScope(std::function<void()> check)
    : replaced_(std::exchange(innermost, this)), outer_(replaced_), check_(std::move(check)) {}

CancellationScope::CancellationScope(const CancellationScope* other)
    : replaced_(std::exchange(innermost, other)) {}

CancellationScope::~CancellationScope() { innermost = replaced_; }

const CancellationScope* CancellationScope::current() { return innermost; }

std::stop_token CancellationScope::token() {
  const CancellationScope* scope = innermost;
  while (scope != nullptr && scope->outer_ != nullptr) scope = scope->outer_;
  return scope == nullptr ? std::stop_token() : scope->stop_;
}

}  // namespace nearjoin::inline base
