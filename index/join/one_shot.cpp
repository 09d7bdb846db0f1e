#include "index/join/one_shot.h"

#include <algorithm>

#include "base/lists_by_key.h"
#include "index/graph/union_find.h"
#include "index/join/loaded_rows.h"
#include "index/join/self_join.h"

namespace nearjoin::index {
namespace {

// Up to this many pairs come out in order of the newer row, then the older; more come in sorted stretches.
constexpr std::size_t kPairsSortedAtOnce = 1 << 20;

// Turns pairs of values into the pairs of the rows that have them.
class RowPairs {
 public:
  RowPairs(const LoadedRows& loaded, const PairSink& sink)
      : loaded_(loaded), sink_(sink), rows_with_(loaded.value_of, loaded.values.size()) {}

  void add(const Hit& hit) {
    hold(hit.query, hit.ref, hit.distance);
    hold(hit.ref, hit.query, hit.distance);
    if (newer_.size() >= kPairsSortedAtOnce) report(/*with_equal=*/false);
  }
  void finish() { report(/*with_equal=*/true); }

 private:
  struct Partner {
    std::uint32_t number;  // of a value, or of a row
    Distance distance;
  };

  void hold(std::uint32_t newer, std::uint32_t older, Distance distance) {
    if (rows_with_.of(newer).back() < rows_with_.of(older).front()) return;
    newer_.push_back(newer);
    older_.push_back({older, distance});
  }

  void report(bool with_equal) {
    const ListsByKey held_for(newer_, loaded_.values.size());
    std::vector<Partner> partners;
    std::vector<std::string_view> ids;
    for (std::uint32_t row = 0; row < loaded_.value_of.size(); ++row) {
      partners.clear();
      const auto add_rows = [&](Partner value) {
        for (const std::uint32_t other : rows_with_.of(value.number)) {
          if (other >= row) break;
          partners.push_back({other, value.distance});
        }
      };
      if (with_equal) add_rows({loaded_.value_of[row], {}});
      for (const std::uint32_t held : held_for.of(loaded_.value_of[row])) add_rows(older_[held]);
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
  const PairSink& sink_;
  ListsByKey rows_with_;
  std::vector<std::uint32_t> newer_;  // values
  std::vector<Partner> older_;        // one for each of them
};

class InMemoryJoin final : public OneShot {
 public:
  InMemoryJoin(const Settings& settings, const formats::RowSet& rows, QueryContext context)
      : settings_(settings), rows_(rows), context_(std::move(context)) {}

  void pairs(const PairSink& sink) override {
    const LoadedRows loaded(rows_, context_);
    RowPairs pairs(loaded, sink);
    const JoinSink add = [&](std::span<const Hit> hits) {
      for (const Hit& hit : hits) pairs.add(hit);
    };
    self_join(settings_, loaded.values, context_, add);
    pairs.finish();
  }

  void groups(const GroupSink& sink) override {
    const LoadedRows loaded(rows_, context_);
    UnionFind components(loaded.values.size());
    const JoinSink unite = [&](std::span<const Hit> hits) {
      for (const Hit& hit : hits) components.unite(hit.ref, hit.query);
    };
    self_join(settings_, loaded.values, context_, unite);
    std::vector<std::uint32_t> component_of = loaded.value_of;
    for (std::uint32_t& value : component_of) value = components.find(value);
    const ListsByKey rows_in(component_of, loaded.values.size());
    for (std::size_t component = 0; component < loaded.values.size(); ++component) {
      const auto members = rows_in.of(component);
      if (members.size() < 2) continue;
      for (std::size_t i = 0; i < members.size(); ++i) sink(loaded.ids[members[i]], i, members.size());
    }
  }

  void dedup(const VerdictSink& sink) override { dedup_in_memory(settings_, rows_, context_, sink); }

 private:
  Settings settings_;
  const formats::RowSet& rows_;
  QueryContext context_;
};

}  // namespace

std::unique_ptr<OneShot> join_in_memory(const Settings& settings, const formats::RowSet& rows,
                                        QueryContext context) {
  return std::make_unique<InMemoryJoin>(settings, rows, std::move(context));
}

std::uint64_t memory_to_join(const Settings& settings, const formats::RowSet& rows) {
  constexpr std::uint64_t kRowBytes = 200;
  constexpr std::uint64_t kPairBytes = 32;
  constexpr std::uint64_t kEntryBytes = 64;
  // Codes have an entry in each table's sweep. The row's bytes cover one.
  const std::uint64_t further_tables = (tables_at_once() - 1) * (rows.count * kEntryBytes + 2 * rows.bytes);
  const std::uint64_t slice =
      settings.metric->has_codes() ? further_tables : memory_of_a_slice(rows.count, rows.bytes);
  return slice + rows.count * kRowBytes + 5 * rows.bytes +
         std::min<std::uint64_t>(rows.count * rows.count, kPairsSortedAtOnce) * kPairBytes;
}

}  // namespace nearjoin::index
