#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "index/model/distance.h"
#include "index/model/settings.h"
#include "index/schemes/plan.h"
#include "index/tables/entries.h"
#include "index/tables/prober.h"

namespace nearjoin::index {

// Values as their metric compares them. None of them is empty.
using ValueSpan = std::span<const std::string_view>;

// An indexed value that lies within a query's limit. Its distance is a score and no more: values that differ
// may still be at distance zero, so only `is_identical` tells that it is the query's own value.
struct Hit {
  Ref ref;
  Distance distance;
  std::uint32_t query;
  bool is_identical = false;
};

// Gets the hits a few at a time, in no order. It may lower a query's limit, to hear of fewer.
using HitSink = std::function<void(std::span<const Hit> hits, std::span<Distance> limits)>;
// About so many entries are compared between two calls of a sink, which bounds the hits that it gets.
inline constexpr std::size_t kEntriesAtOnce = 1 << 15;

// Visits the value of each of the refs, in any order. A view lasts only for its visit.
using ValueVisitor = std::function<void(std::size_t position, std::string_view value)>;
using ValueStore = std::function<void(std::span<const Ref>, const ValueVisitor&)>;

// Makes a store whose refs are positions in `values`, which must outlive it.
template <typename List>
ValueStore store_of(const List& values) {
  return [&values](std::span<const Ref> refs, const ValueVisitor& visit) {
    for (std::size_t i = 0; i < refs.size(); ++i) visit(i, values[refs[i]]);
  };
}

struct LookupSpec {
  ValueSpan queries;
  Distance threshold;
  std::uint64_t indexed = 0;  // how many values the tables hold
  // Set in a self-join, where query i is itself indexed, under this ref plus i. Each pair must then be hit
  // from one side only, and no value may hit itself.
  std::optional<Ref> first_own_ref;
  ValueStore values;  // of what is indexed, unless the entries hold them
};

enum class Access : std::uint8_t { skip, probe, scan };

// A batch of queries on its way through a scheme's tables, one table after another.
class Lookup {
 public:
  virtual ~Lookup() = default;

  // Moves on to a later table, and says how the queries read it.
  virtual Access open(unsigned table) = 0;

  // Tells whether this query takes part in the scan of the open table.
  virtual bool scans(std::uint32_t /*query*/) const { return true; }

  // Appends one query's probes of the open table.
  virtual void add_probes(std::uint32_t query, ProbeQueue& out) = 0;
  // Appends the probes of the queries from `first` on, up to `end` or until the lookup is full. Returns the
  // next query.
  virtual std::uint32_t add_probes_from(std::uint32_t first, std::uint32_t end, ProbeQueue& out) {
    do {
      add_probes(first++, out);
    } while (first < end && !is_full());
    return first;
  }

  // Appends the entries that lie within their query's limit and that this bucket owns: over all tables and
  // keys, exactly one owns each pair. A limit is never above the threshold.
  virtual void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
                     std::vector<Hit>& out) = 0;

  // A lookup may give a pair to the first bucket in which it sees it, and so must remember pairs. Once it is
  // full, the queries so far are to be completed, and forgotten.
  virtual bool is_full() const { return false; }
  virtual void forget() {}
};

// Positions from `begin` up to `end`.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// One table's part of a self-join. Immutable, so thread-safe.
class Sweep {
 public:
  virtual ~Sweep() = default;

  // Takes the values in an order of its own, and finds the pairs that fall to this stretch of it. A hit's
  // query and ref are positions among the values.
  virtual void join(Stretch stretch, const HitSink& sink) const = 0;
};
using SweepMaker = std::function<std::unique_ptr<Sweep>(unsigned table)>;

// A fuzzy-join algorithm: the keys under which a value is stored, and those that a query probes. The stored
// index reads a key as a bucket, the one-shot join as a reducer. Immutable, so thread-safe.
class Scheme {
 public:
  virtual ~Scheme() = default;

  virtual std::vector<TableShape> tables() const = 0;
  // About how many entries the value has in one table.
  virtual double count_entries(std::string_view /*value*/) const { return 1; }

  // The algorithm that this scheme leaves the value to; empty if it serves the value itself.
  virtual std::string_view fallback_for(std::string_view /*value*/) const { return {}; }

  // Appends the entries that values have in one table.
  virtual void post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const = 0;

  // Makes a thread-safe function that does the same for any table, and may share work between them. It must
  // not outlive the scheme or the arguments.
  using Poster = std::function<void(unsigned table, Entries& out)>;
  virtual Poster poster(ValueSpan values, std::span<const Ref> refs) const {
    return [=, this](unsigned table, Entries& out) { post(table, values, refs, out); };
  }

  // Says that a value has one entry in each table, and that a query probes only keys close to its own.
  virtual bool probes_near_own_key() const { return false; }

  // A scheme may have a faster way to join distinct values with each other than to post them and look them
  // up. It must not outlive the scheme or the values.
  virtual SweepMaker sweeps(ValueSpan /*values*/, Distance /*threshold*/) const { return nullptr; }

  // A self-join takes its values in order of rank. Once they are in that order, visitors() gives the only
  // ones that can hit those that are `posted`.
  virtual std::uint32_t rank_of(std::string_view /*value*/) const { return 0; }
  virtual Stretch visitors(ValueSpan values, Stretch /*posted*/) const { return {0, values.size()}; }
  // A scheme of one table may have a faster way for the values of so many ranks, from 0 on, to meet their
  // visitors.
  virtual std::uint32_t swept_ranks() const { return 0; }
  virtual std::unique_ptr<Sweep> sweep_of(ValueSpan /*values*/, Stretch /*posted*/) const { return nullptr; }

  // The lookup is exact at any threshold, unless the plan is for a self-join. The scheme and the queries
  // must outlive the lookup.
  virtual std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const = 0;
};

// The sorted entries that a stretch of the values has in one table, with their positions as refs.
RunBuffer entries_of(const Scheme& scheme, unsigned table, ValueSpan values, Stretch stretch,
                     KeyShare share = {});

}  // namespace nearjoin::index
