#pragma once

#include <functional>
#include <span>

#include "storage/state/version.h"

// The feed's record of deletes and replacements. Pairs need none: they are found again by probing.
namespace nearjoin::storage {

inline constexpr std::uint64_t kLeastRemovalsKept = 250'000;

struct Removal {
  Seq seq;
  std::string_view id;
};

// Appends removals, and forgets the oldest once they outnumber both the records and a generous floor.
void log_removals(std::span<const Removal> removals, Version& version, Batch& batch);

// Visits the removals from `from` on, in order, until the visitor returns false.
void scan_removals(const Version& version, Seq from, const std::function<bool(const Removal&)>& visit);

}  // namespace nearjoin::storage
