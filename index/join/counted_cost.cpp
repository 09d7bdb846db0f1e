// A value is sent to each key under which it is stored or which it probes, once even if both. There a probe
// is compared with every other value that is stored. So it is enough to know how many values each key has.

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "base/cancellation.h"
#include "base/lists_by_key.h"
#include "index/join/loaded_rows.h"
#include "index/join/self_join.h"
#include "index/join/spilled_join.h"

namespace nearjoin::index {
namespace {

// The keys under which each value of a batch is stored, in one share of one table.
class StoredKeys {
 public:
  StoredKeys(const Scheme& scheme, unsigned table, KeyShare share, ValueSpan values)
      : entries_(entries_of(scheme, table, values, {0, values.size()}, share)),
        key_mask_(share.key_mask),
        by_value_(refs(), values.size()) {}

  std::size_t entries() const { return entries_.run().count; }
  // In ascending order. A key may repeat.
  auto of(std::size_t value) const {
    return by_value_.of(value) |
           std::views::transform([run = entries_.run(), mask = key_mask_](std::size_t entry) {
             return run.first_word(entry) & mask;
           });
  }

 private:
  std::vector<std::uint32_t> refs() const {
    std::vector<std::uint32_t> all(entries());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = entries_.run().ref(i);
    return all;
  }

  RunBuffer entries_;
  std::uint64_t key_mask_;
  ListsByKey by_value_;
};

class CostCounter {
 public:
  CostCounter(const Settings& settings, const ValueBatches& values)
      : threshold_(settings.threshold),
        values_(values),
        plan_(plan_self_join(settings, values)),
        scheme_(make_scheme(settings, plan_)) {}

  // A large table is counted in shares of its keys, of which only one is in memory at a time.
  Cost count(std::uint64_t memory) {
    double entries = 0;
    values_.read([&](ValueSpan batch) {
      for (const std::string_view value : batch) {
        entries += scheme_->count_entries(value);
        const std::string_view fallback = scheme_->fallback_for(value);
        if (fallback.empty()) continue;
        cost_.fallback = fallback;
        ++cost_.fallback_share;
      }
    });
    const auto count = static_cast<double>(std::max<std::uint64_t>(values_.count, 1));
    const std::vector<TableShape> shapes = scheme_->tables();
    for (unsigned table = 0; table < shapes.size() && values_.count > 0; ++table) {
      constexpr std::uint64_t kKeyBytes = 64;  // while their map grows
      const std::uint64_t fitting = memory / (kKeyBytes + sorting_bytes(shapes[table])) + 1;
      const double most = std::min(static_cast<double>(fitting), 2 * entries_in_a_slice(count));
      count_table(table, {0, static_cast<std::uint32_t>(std::ceil(entries / most)),
                          top_mask(shapes[table].key_bits)});
    }
    cost_.fallback_share /= count;
    cost_.map = cost_.communication / count;
    return cost_;
  }

 private:
  using Counts = boost::unordered_flat_map<std::uint64_t, std::uint64_t>;  // of values, by key

  std::unique_ptr<Lookup> prepare(ValueSpan batch) const {
    return scheme_->prepare({batch, threshold_, values_.count, 0});
  }

  void count_table(unsigned table, KeyShare share) {
    std::optional<Access> access;
    double entries = 0;
    for (; share.number < share.count; ++share.number) {
      Counts stored;
      values_.read([&](ValueSpan batch) {
        if (!access) access = prepare(batch)->open(table);
        const StoredKeys keys(*scheme_, table, share, batch);
        entries += static_cast<double>(keys.entries());
        for (std::size_t value = 0; value < batch.size() && access != Access::scan; ++value) {
          std::optional<std::uint64_t> last;
          for (const std::uint64_t key : keys.of(value))
            stored[key] += std::exchange(last, key) != key ? 1 : 0;
        }
      });
      cost_.reducers += static_cast<double>(stored.size());
      if (access == Access::probe)
        values_.read([&](ValueSpan batch) { count_probes(table, share, batch, stored); });
    }
    cost_.communication += entries;
    if (access != Access::scan) return;
    ++cost_.reducers;
    cost_.comparisons += entries * static_cast<double>(values_.count - 1);
  }

  void count_probes(unsigned table, KeyShare share, ValueSpan batch, const Counts& stored) {
    const StoredKeys keys(*scheme_, table, share, batch);
    ProbeQueue probes([&](std::span<const Probe> chunk) {
      stop_if_cancelled();
      for (const Probe& probe : chunk) {
        if (!share.holds(probe.key)) continue;
        const auto found = stored.find(probe.key);
        const bool is_own =
            found != stored.end() && std::ranges::binary_search(keys.of(probe.query), probe.key);
        cost_.communication += is_own ? 0 : 1;
        if (found != stored.end()) cost_.comparisons += static_cast<double>(found->second - (is_own ? 1 : 0));
      }
    });
    const std::unique_ptr<Lookup> lookup = prepare(batch);
    lookup->open(table);
    for (std::uint32_t query = 0; query < batch.size(); ++query) lookup->add_probes(query, probes);
    probes.flush();
  }

  Distance threshold_;
  const ValueBatches& values_;
  Plan plan_;
  std::unique_ptr<Scheme> scheme_;
  Cost cost_{plan_.algorithm};
};

}  // namespace

CountedCost OneShot::cost(const formats::RowSet& rows) const {
  if (const auto loaded = LoadedRows::within(memory_for_rows(memory), *this, rows)) {
    const std::uint64_t left = memory - loaded->memory;
    CountedCost counted{CostCounter(settings, batches_of(loaded->values)).count(left)};
    self_join(
        settings, loaded->values, context, [&](std::span<const Hit> hits) { counted.pairs += hits.size(); },
        left);
    return counted;
  }
  SpilledRows spilled(*this, rows);
  const auto read = [&](const std::function<void(ValueSpan)>& visit) {
    for (SpilledRows::Batch batch; batch.end < spilled.size();) {
      context.check();
      batch = spilled.read(batch.end);
      if (!batch.values.empty()) visit(batch.values);
    }
  };
  CountedCost counted{CostCounter(settings, {spilled.distinct_values(), read}).count(memory / 2)};
  spilled::self_join(*this, spilled, [&](auto&&... /*pair*/) { ++counted.pairs; });
  return counted;
}

}  // namespace nearjoin::index
