#include "index/join/one_shot.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/lists_by_key.h"
#include "index/graph/union_find.h"
#include "index/join/copy_lists.h"
#include "index/join/grouping.h"
#include "index/join/loaded_rows.h"
#include "index/join/self_join.h"
#include "index/join/spilled_join.h"

namespace nearjoin::index {
namespace {

constexpr std::uint64_t kHeldPairBytes = 28;  // while their lists grow

// The memory of the pairs that wait to be sorted.
std::uint64_t memory_to_sort(std::uint64_t values) {
  return std::min(values * values, kPairsSortedAtOnce) * kHeldPairBytes;
}

// Is thrown before any pair has been reported.
struct TooManyPairs {};

// Turns pairs of values into the pairs of the rows that have them.
class RowPairs {
 public:
  RowPairs(const LoadedRows& loaded, SideOf side_of, std::uint64_t memory, const PairSink& sink)
      : loaded_(loaded), most_held_(memory / kHeldPairBytes), sink_(sink), rows_with_(loaded, side_of) {}

  // Values are numbered by their first rows, so only a later copy can make the first of the two the newer.
  void add(const Hit& hit) {
    const std::uint32_t first = std::min<std::uint32_t>(hit.query, hit.ref);
    const std::uint32_t second = hit.query + hit.ref - first;
    hold(second, first, hit.distance);
    if (rows_with_.of(first).back() > rows_with_.of(second).front()) hold(first, second, hit.distance);
    if (newer_.size() >= kPairsSortedAtOnce) report(/*with_equal=*/false);
    if (newer_.size() > most_held_) throw TooManyPairs{};
  }
  void finish() { report(/*with_equal=*/true); }

 private:
  struct Partner {
    std::uint32_t number;  // of a value, or of a row
    Distance distance;
  };

  void hold(std::uint32_t newer, std::uint32_t older, Distance distance) {
    newer_.push_back(newer);
    older_.push_back({older, distance});
  }

  void report(bool with_equal) {
    constexpr std::ptrdiff_t kAhead = 16;
    const ListsByKey held_for(newer_, loaded_.values.size());
    std::vector<Partner> partners;
    std::vector<std::string_view> ids;
    for (std::uint32_t row = 0; row < loaded_.value_of.size(); ++row) {
      if (!partners.empty() || row % 1024 == 0) stop_if_cancelled();
      partners.clear();
      const auto add_rows = [&](Partner value) {
        rows_with_.for_each_partner(value.number, loaded_.ids[row], row, [&](std::uint32_t other) {
          partners.push_back({other, value.distance});
        });
      };
      if (with_equal) add_rows({loaded_.value_of[row], {}});
      for (const std::uint32_t& held : held_for.of(loaded_.value_of[row])) {
        // The lists of new values follow each other, but their pairs were found in another order.
        __builtin_prefetch(&older_[held_for.later_than(held, kAhead)]);
        add_rows(older_[held]);
      }
      if (!std::ranges::is_sorted(partners, {}, &Partner::number))
        std::ranges::sort(partners, {}, &Partner::number);
      // The ids lie far apart. Read in a loop of their own, they come from memory side by side.
      ids.resize(partners.size());
      for (std::size_t i = 0; i < ids.size(); ++i) {
        ids[i] = loaded_.ids[partners[i].number];
        __builtin_prefetch(ids[i].data());
      }
      for (std::size_t i = 0; i < ids.size(); ++i) sink_(ids[i], loaded_.ids[row], partners[i].distance);
    }
    newer_.clear();
    older_.clear();
  }

  const LoadedRows& loaded_;
  std::size_t most_held_;
  const PairSink& sink_;
  CopyLists rows_with_;
  std::vector<std::uint32_t> newer_;  // values
  std::vector<Partner> older_;        // one for each of them
};

// Returns false, with nothing reported, unless the rows and the pairs that wait to be sorted fit.
bool pairs_in_memory(const OneShot& join, const formats::RowSet& rows, const PairSink& sink) try {
  const auto loaded = LoadedRows::within(memory_for_rows(join.memory), join, rows);
  if (!loaded) return false;
  const std::uint64_t left = join.memory - loaded->memory;
  const std::uint64_t to_sort = memory_to_sort(loaded->values.size());
  const std::uint64_t for_pairs = to_sort <= left / 4 * 3 ? to_sort : left / 2;
  RowPairs pairs(*loaded, join.side_of, for_pairs, sink);
  const JoinSink add = [&](std::span<const Hit> hits) {
    for (const Hit& hit : hits) pairs.add(hit);
  };
  self_join(join.settings, loaded->values, join.context, add, left - for_pairs);
  pairs.finish();
  return true;
} catch (const TooManyPairs&) {
  return false;
}

}  // namespace

void OneShot::pairs(const formats::RowSet& rows, const PairSink& sink) const {
  if (!pairs_in_memory(*this, rows, sink)) spilled::pairs(*this, rows, sink);
}

void OneShot::groups(const formats::RowSet& rows, const GroupSink& sink, Cohesion cohesion) const {
  const std::uint64_t for_pairs = cohesion.is_zero() ? 0 : memory / 2;
  const OneShot join{settings, memory - for_pairs, context};
  const auto loaded = LoadedRows::within(memory_for_rows(join.memory), join, rows);
  if (!loaded) return spilled::groups(join, rows, sink, cohesion, for_pairs);
  UnionFind components(loaded->values.size());
  Grouping grouping(cohesion, for_pairs, std::bind_front(&UnionFind::unite, &components));
  const JoinSink add = [&](std::span<const Hit> hits) {
    for (const Hit& hit : hits) grouping.add_pair(hit.ref, hit.query, hit.distance);
  };
  self_join(settings, loaded->values, context, add, join.memory - loaded->memory);
  std::vector<std::uint32_t> copies(loaded->values.size());
  for (const std::uint32_t value : loaded->value_of) ++copies[value];
  grouping.finish([&](std::uint64_t value) { return copies[value]; });

  std::vector<std::uint32_t> component_of = loaded->value_of;
  for (std::uint32_t& value : component_of) value = components.find(value);
  const ListsByKey rows_in(component_of, loaded->values.size());
  for (std::size_t component = 0; component < loaded->values.size(); ++component) {
    const auto members = rows_in.of(component);
    if (members.size() < 2) continue;
    stop_if_cancelled();
    for (std::size_t i = 0; i < members.size(); ++i) sink(loaded->ids[members[i]], i, members.size());
  }
}

std::uint64_t memory_to_join(const Settings& settings, const formats::RowSet& rows) {
  // The rows' bytes are a guess, and may turn out more.
  const std::uint64_t loaded = LoadedRows::memory_for(settings, rows.count, 2 * rows.bytes);
  return loaded + std::max(loaded / 3, memory_to_sort(rows.count) / 3 * 4 +
                                           memory_to_self_join(settings, rows.count, rows.bytes));
}

}  // namespace nearjoin::index
