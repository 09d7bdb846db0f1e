#pragma once

#include <functional>
#include <span>

#include "storage/state/version.h"

// The schedule, which lists the records that expire in the order in which they fall due. It is derived from
// the records, and commits write through to it.
namespace nearjoin::storage {

// Records fall due only at multiples of this, so that a steady stream of them takes few commits.
inline constexpr UnixMillis kTick = 250;
constexpr UnixMillis due_time(UnixMillis expires_at) { return (expires_at + kTick - 1) / kTick * kTick; }

struct Expiry {
  Seq seq;
  UnixMillis expires_at;
};

// Takes the old expiries off the schedule, puts those of the records on it, and sets the counters' next_due.
void reschedule(std::span<const Expiry> old, std::span<const StoredRecord> records, Version& version,
                Batch& batch);

// Visits the records that fall due from `from` on, in that order, until the visitor returns false.
void scan_schedule(const Version& version, UnixMillis from,
                   const std::function<bool(UnixMillis due, Seq seq)>& visit);

}  // namespace nearjoin::storage
