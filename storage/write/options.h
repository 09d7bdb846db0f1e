#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/row/value_parser.h"
#include "index/model/answers.h"

namespace nearjoin::storage {

class Ticket;

// Which rows' outcomes the caller wants.
enum class Report : std::uint8_t { matched, all, none };

struct StoreOptions {
  bool skip_matching = false;  // store a row only if it matches nothing
  Report report = Report::matched;
  std::uint64_t limit = 10;     // of each outcome's matches
  bool ids_only = false;        // matches may come without their value and meta
  bool lines_are_seqs = false;  // for copying a collection: each row keeps its seq. Nothing can be reported
  std::optional<std::uint64_t> ttl;        // in place of the collection's
  formats::ColumnSet unusual_columns = 0;  // of the rows, for the collection to remember
  // For copying a collection, in place of any ttl: the expiry of each row in the batch that was read last.
  const std::vector<std::uint64_t>* expiries = nullptr;
  Ticket* ticket = nullptr;  // of a write to a cluster
};

enum class WriteResult : std::uint8_t { stored, unchanged, skipped };

struct Outcome {
  std::uint64_t line = 0;
  std::string_view id;  // empty for a skipped row that came without one
  WriteResult result = WriteResult::stored;
  index::Answer answer;
  std::string_view value;        // the row's
  bool holds_up_others = false;  // the row shared its commit, and the other writers are waiting
};

// Called in row order once the row is durable. If the outcome holds up others, this may run on another
// writer's thread, and must not wait for a client.
using OutcomeSink = std::function<void(const Outcome&)>;

struct StoreCounts {
  std::uint64_t stored = 0;
  std::uint64_t replaced = 0;  // stored rows that took the place of a record, or of an earlier row
  std::uint64_t unchanged = 0;
  std::uint64_t skipped = 0;
  std::uint64_t empty = 0;            // rows with an empty value, whatever their result
  std::uint64_t matched = 0;          // rows with at least one match, whatever their result
  std::uint64_t results_omitted = 0;  // outcomes of an earlier try, which were too long to keep
};

}  // namespace nearjoin::storage
