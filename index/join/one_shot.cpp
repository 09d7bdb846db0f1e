#include "index/join/one_shot.h"

#include <algorithm>
#include <numeric>

#include "index/graph/union_find.h"
#include "index/join/dedup.h"
#include "index/join/self_join.h"
#include "index/search/distinct.h"

namespace nearjoin {
namespace {

constexpr std::size_t kBatchRows = 1 << 16;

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
    load();
    struct Pair {
      std::uint64_t rows;  // the newer in the top half
      Distance distance;
    };
    std::vector<Pair> held;
    const auto flush = [&] {
      std::sort(held.begin(), held.end(), [](const Pair& a, const Pair& b) { return a.rows < b.rows; });
      for (const Pair& pair : held) sink(ids_[pair.rows & 0xffffffff], ids_[pair.rows >> 32], pair.distance);
      held.clear();
    };
    const auto add = [&](std::uint64_t a, std::uint64_t b, Distance distance) {
      held.push_back({std::max(a, b) << 32 | std::min(a, b), distance});
      if (held.size() == kPairsSortedAtOnce) flush();
    };

    const ListsByKey rows_with(value_of_, values_.size());
    self_join(settings_, values_, interrupt_, [&](std::span<const Hit> hits) {
      for (const Hit& hit : hits) {
        for (const std::uint32_t a : rows_with.of(hit.ref)) {
          for (const std::uint32_t b : rows_with.of(hit.query)) add(a, b, hit.distance);
        }
      }
    });
    for (std::size_t value = 0; value < values_.size(); ++value) {
      const auto equal = rows_with.of(value);
      for (std::size_t b = 1; b < equal.size(); ++b) {
        for (std::size_t a = 0; a < b; ++a) add(equal[a], equal[b], {});
      }
    }
    flush();
  }

  void groups(const GroupSink& sink) override {
    load();
    UnionFind components(values_.size());
    self_join(settings_, values_, interrupt_, [&](std::span<const Hit> hits) {
      for (const Hit& hit : hits) components.unite(hit.ref, hit.query);
    });
    for (std::uint32_t& value : value_of_) value = components.find(value);
    const ListsByKey rows_in(value_of_, values_.size());
    for (std::size_t component = 0; component < values_.size(); ++component) {
      const auto members = rows_in.of(component);
      if (members.size() < 2) continue;
      for (std::size_t i = 0; i < members.size(); ++i) sink(ids_[members[i]], i, members.size());
    }
  }

  void dedup(const VerdictSink& sink) override { dedup_in_memory(settings_, rows_, interrupt_, sink); }

 private:
  // Rows with an empty value match nothing, and are left out.
  void load() {
    rows_.read(kBatchRows, [&](const Rows& batch) {
      interrupt_();
      for (std::size_t row = 0; row < batch.size(); ++row) {
        if (batch.values[row].empty()) continue;
        ids_.push_back(batch.ids[row]);
        all_values_.push_back(batch.values[row]);
      }
    });
    Distinct distinct(all_values_.size());
    value_of_.resize(all_values_.size());
    for (std::size_t row = 0; row < all_values_.size(); ++row)
      value_of_[row] = distinct.number(all_values_[row]);
    values_ = distinct.strings();
  }

  Settings settings_;
  const RowSet& rows_;
  Interrupt interrupt_;
  Strings ids_;
  Values all_values_;
  std::vector<std::string_view> values_;  // distinct, oldest first
  std::vector<std::uint32_t> value_of_;   // each row
};

}  // namespace

std::unique_ptr<OneShot> join_in_memory(const Settings& settings, const RowSet& rows, Interrupt interrupt) {
  return std::make_unique<InMemoryJoin>(settings, rows, std::move(interrupt));
}

}  // namespace nearjoin
