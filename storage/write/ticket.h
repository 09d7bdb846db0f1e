#pragma once

#include <span>

#include "storage/write/decide.h"

namespace nearjoin::storage {

// What a write with an idempotency key has done so far, in all its tries.
struct Receipt {
  std::uint64_t commits = 0;
  std::uint64_t operations = 0;
  StoreCounts counts;
  std::uint64_t changed = 0;
  // A delete by filter has yet to look at these seqs. Both are 0 until it begins.
  Seq from;
  Seq until;
  formats::ColumnSet unusual_columns = 0;  // of the collection, before the first try
  std::uint64_t reported = 0;              // outcomes
  std::string outcomes;                    // all of them, or none once they have grown too long
};

// Goes with one try of a write to a cluster. If the write has a key, it lets the try go on where an earlier
// one ended, on whichever node that ran.
class Ticket {
 public:
  explicit Ticket(const std::optional<RequestKey>& request_key) : key(request_key) {}

  const std::optional<RequestKey> key;
  bool has_written = false;  // in this try
  Receipt receipt;

  // Reads the receipt of the earlier tries, unless it has already. Throws conflict for another request's key.
  void resume(const Version& version);

  // Gives the collection's as the first try that wrote found them, so that every try finds the same rows
  // good.
  formats::ColumnSet pin_unusual_columns(const Version& version);

  // Each of these gives back, once, what the earlier tries have done.
  StoreCounts repeat_outcomes(const OutcomeSink& sink) const;
  std::uint64_t take_changed() { return std::exchange(changed_before_, 0); }
  // Returns how many of the next operations are done.
  std::size_t skip(std::size_t operations);

  // Puts a later receipt into the commit. Throws unavailable if another try has overtaken this one.
  void stamp(Receipt& next, const Version& version, Commit& commit) const;

 private:
  bool has_resumed_ = false;
  std::uint64_t operations_before_ = 0;
  std::uint64_t changed_before_ = 0;
};

// The receipts that a decision gives to the tickets of its operations.
class Stamps {
 public:
  // Adds them to the decision's commit, which it makes if nothing else changes.
  Stamps(Decision& decision, std::span<const Operation> operations, const Version& version, UnixMillis now);

  // Call this once the commit is durable.
  void hand_over();

 private:
  struct Stamp {
    WriteRequest* request;
    Receipt receipt;
  };

  void rehearse(const Decision& decision);

  std::vector<Stamp> stamps_;  // one for each request
};

}  // namespace nearjoin::storage
