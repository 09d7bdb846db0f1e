#include "index/join/one_shot.h"

#include <algorithm>
#include <numeric>

#include "index/graph/union_find.h"
#include "index/join/dedup.h"
#include "index/join/loaded_rows.h"
#include "index/join/self_join.h"

namespace nearjoin {
namespace {

// Up to this many pairs come out in order of the newer row, then the older; more come in sorted stretches.
constexpr std::size_t kPairsSortedAtOnce = 1 << 20;

// The numbers 0 to keys.size() - 1, listed by key and in order within each.
class ListsByKey {
 public:
  ListsByKey(std::span<const std::uint32_t> keys, std::size_t key_count)
      : starts_(key_count + 2), items_(keys.size()) {
    for (const std::uint32_t key : keys) ++starts_[key + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::uint32_t item = 0; item < keys.size(); ++item) items_[starts_[keys[item] + 1]++] = item;
  }

  std::span<const std::uint32_t> of(std::size_t key) const {
    return {items_.data() + starts_[key], starts_[key + 1] - starts_[key]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> items_;
};

class InMemoryJoin final : public OneShot {
 public:
  InMemoryJoin(const Settings& settings, const RowSet& rows, Interrupt interrupt)
      : settings_(settings), rows_(rows), interrupt_(std::move(interrupt)) {}

  void pairs(const PairSink& sink) override {
    const LoadedRows loaded(rows_, interrupt_);
    struct Pair {
      std::uint64_t rows;  // the newer in the top half
      Distance distance;
    };
    std::vector<Pair> held;
    const auto flush = [&] {
      std::sort(held.begin(), held.end(), [](const Pair& a, const Pair& b) { return a.rows < b.rows; });
      for (const Pair& pair : held)
        sink(loaded.ids[pair.rows & 0xffffffff], loaded.ids[pair.rows >> 32], pair.distance);
      held.clear();
    };
    const auto add = [&](std::uint64_t a, std::uint64_t b, Distance distance) {
      held.push_back({std::max(a, b) << 32 | std::min(a, b), distance});
      if (held.size() == kPairsSortedAtOnce) flush();
    };

    const ListsByKey rows_with(loaded.value_of, loaded.values.size());
    self_join(settings_, loaded.values, interrupt_, [&](std::span<const Hit> hits) {
      for (const Hit& hit : hits) {
        for (const std::uint32_t a : rows_with.of(hit.ref)) {
          for (const std::uint32_t b : rows_with.of(hit.query)) add(a, b, hit.distance);
        }
      }
    });
    for (std::size_t value = 0; value < loaded.values.size(); ++value) {
      const auto equal = rows_with.of(value);
      for (std::size_t b = 1; b < equal.size(); ++b) {
        for (std::size_t a = 0; a < b; ++a) add(equal[a], equal[b], {});
      }
    }
    flush();
  }

  void groups(const GroupSink& sink) override {
    const LoadedRows loaded(rows_, interrupt_);
    UnionFind components(loaded.values.size());
    self_join(settings_, loaded.values, interrupt_, [&](std::span<const Hit> hits) {
      for (const Hit& hit : hits) components.unite(hit.ref, hit.query);
    });
    std::vector<std::uint32_t> component_of = loaded.value_of;
    for (std::uint32_t& value : component_of) value = components.find(value);
    const ListsByKey rows_in(component_of, loaded.values.size());
    for (std::size_t component = 0; component < loaded.values.size(); ++component) {
      const auto members = rows_in.of(component);
      if (members.size() < 2) continue;
      for (std::size_t i = 0; i < members.size(); ++i) sink(loaded.ids[members[i]], i, members.size());
    }
  }

  void dedup(const VerdictSink& sink) override { dedup_in_memory(settings_, rows_, interrupt_, sink); }

 private:
  Settings settings_;
  const RowSet& rows_;
  Interrupt interrupt_;
};

}  // namespace

std::unique_ptr<OneShot> join_in_memory(const Settings& settings, const RowSet& rows, Interrupt interrupt) {
  return std::make_unique<InMemoryJoin>(settings, rows, std::move(interrupt));
}

std::uint64_t memory_to_join(const Settings& settings, const RowSet& rows) {
  constexpr std::uint64_t kRowBytes = 200;
  constexpr std::uint64_t kPairBytes = 32;
  // Codes have one entry at a time, which the row's bytes cover.
  const std::uint64_t slice = has_codes(settings.metric) ? 0 : memory_of_a_slice(rows.count, rows.bytes);
  return slice + rows.count * kRowBytes + 5 * rows.bytes +
         std::min<std::uint64_t>(rows.count * rows.count, kPairsSortedAtOnce) * kPairBytes;
}

}  // namespace nearjoin
