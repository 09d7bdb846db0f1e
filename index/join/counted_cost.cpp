#include <algorithm>
#include <cmath>

#include "index/join/loaded_rows.h"
#include "index/join/one_shot.h"
#include "index/join/self_join.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

// A value is sent to each key under which it is stored or which it probes, once even if both. There a probe
// is compared with every other value that is stored.
void count_table(Lookup& lookup, Access access, const Table& table, KeyShare share, std::uint32_t values,
                 const QueryContext& context, Cost& cost) {
  const Block& block = table.ranges()[0].delta;
  const Run all = block.run();
  cost.communication += static_cast<double>(all.count);
  if (access == Access::scan) {
    cost.reducers += all.count > 0 ? 1 : 0;
    cost.comparisons += static_cast<double>(all.count) * (values - 1.0);
    return;
  }
  const std::uint64_t key_mask = top_mask(table.shape().key_bits);
  for (Run rest = all; rest.count > 0; rest.take_through(rest.first_word(0) | ~key_mask)) ++cost.reducers;
  if (access == Access::skip) return;

  // Sorted by key and ref, to tell whether a probe's own value is there.
  Entries keyed;
  for (std::size_t i = 0; i < all.count; ++i) keyed.put(all.first_word(i) & key_mask, all.ref(i));
  const Block by_key(keyed.sorted().run(), {table.shape().key_bits, 1}, 0);
  ProbeQueue probes([&](std::span<const Probe> chunk) {
    for (const Probe& probe : chunk) {
      if (!share.holds(probe.key)) continue;
      Run stored;
      if (!by_key.empty()) {
        const Bucket bucket = by_key.bucket_at(by_key.slot_of(probe.key), probe.key, 0);
        const std::size_t begin = bucket.entries - by_key.entries();
        stored = by_key.run().slice(begin, begin + bucket.count);
        if (probe.key != 0) stored.take_through(probe.key - 1);
        stored = stored.take_through(probe.key);
      }
      const bool is_own = stored.contains(probe.key, probe.query);
      cost.communication += is_own ? 0 : 1;
      cost.comparisons += static_cast<double>(stored.count) - (is_own ? 1 : 0);
    }
  });
  for (std::uint32_t query = 0; query < values; ++query) {
    if (query % 256 == 0) context.check();
    lookup.add_probes(query, probes);
  }
  probes.flush();
}

// Visits each table of the scheme, with the values posted under their positions. A large table comes in
// several shares of its keys, so that only one of them is in memory at a time.
void for_each_share(const Scheme& scheme, ValueSpan values, const QueryContext& context,
                    const std::function<void(unsigned number, KeyShare, const Table&)>& visit) {
  double all_entries = 0;
  for (const std::string_view value : values) all_entries += scheme.count_entries(value);
  const auto shares = static_cast<std::uint32_t>(
      std::ceil(all_entries / entries_in_a_slice(static_cast<double>(values.size()))));
  const std::vector<TableShape> shapes = scheme.tables();
  for (unsigned number = 0; number < shapes.size(); ++number) {
    for (KeyShare share{0, shares, top_mask(shapes[number].key_bits)}; share.number < shares;
         ++share.number) {
      context.check();
      Table table(shapes[number]);
      table.apply(entries_of(scheme, number, values, {0, values.size()}, share).run(), InsertMode::all_new);
      visit(number, share, table);
    }
  }
}

}  // namespace

CountedCost count_cost(const Settings& settings, const formats::RowSet& rows, const QueryContext& context) {
  const LoadedRows loaded(rows, context);
  std::vector<std::string_view> values = loaded.values;
  const Plan plan = plan_self_join(settings, values);
  const auto scheme = make_scheme(settings, plan);
  put_in_order(*scheme, values);
  const auto lookup = scheme->prepare({values, settings.threshold, values.size(), 0});
  CountedCost counted{{plan.algorithm}};
  for_each_share(*scheme, values, context, [&](unsigned number, KeyShare share, const Table& table) {
    count_table(*lookup, lookup->open(number), table, share, values.size(), context, counted.cost);
  });
  for (const std::string_view value : values) {
    const std::string_view fallback = scheme->fallback_for(value);
    if (fallback.empty()) continue;
    counted.cost.fallback = fallback;
    ++counted.cost.fallback_share;
  }
  const auto count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  counted.cost.fallback_share /= count;
  counted.cost.map = counted.cost.communication / count;
  self_join(settings, values, context, [&](std::span<const Hit> pairs) { counted.pairs += pairs.size(); });
  return counted;
}

}  // namespace nearjoin::index
