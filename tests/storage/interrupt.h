#pragma once

#include <gtest/gtest.h>

#include "base/query_context.h"

namespace nearjoin::storage {

// Starts some upkeep, runs `meanwhile` at its first check of the context, and then stops it. The upkeep has
// its turn by then, so no background thread can do the same kind of upkeep meanwhile.
inline void interrupt(const std::function<void(const QueryContext&)>& upkeep,
                      const std::function<void()>& meanwhile) {
  struct Stopped {};
  const QueryContext context{.between_steps = [&] {
    meanwhile();
    throw Stopped{};
  }};
  EXPECT_THROW(upkeep(context), Stopped);
}

}  // namespace nearjoin::storage
