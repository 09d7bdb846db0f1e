#include "index/join/loaded_rows.h"

#include <algorithm>

#include "base/distinct.h"
#include "base/hashing.h"
#include "index/join/self_join.h"

namespace nearjoin::index {
namespace {

struct DoesNotFit {};

}  // namespace

std::uint64_t LoadedRows::memory_for(const Settings& settings, std::uint64_t count, std::uint64_t bytes) {
  constexpr std::uint64_t kRowBytes = 150;
  // Codes are arranged once, and copied for each table's sweep.
  return count * kRowBytes + bytes * (settings.metric->has_codes() ? 2 + tables_at_once() : 1);
}

std::unique_ptr<const LoadedRows> LoadedRows::within(std::uint64_t memory, const OneShot& join,
                                                     const formats::RowSet& rows) try {
  constexpr std::size_t kBatchRows = 1 << 11;  // so that they are numbered while in cache
  if (rows.count >= INT32_MAX || memory_for(join.settings, rows.count, rows.bytes) > memory) return nullptr;
  auto loaded = std::make_unique<LoadedRows>();
  Distinct distinct(rows.count, join.settings.metric->is_solitary);
  loaded->value_of.reserve(rows.count);
  std::uint64_t value_bytes = 0;
  rows.read(kBatchRows, [&](const formats::Rows& batch) {
    join.context.check();
    // The set's own count of bytes is only a guess. Ids are copied as they grow.
    value_bytes += batch.values.bytes();
    loaded->memory =
        memory_for(join.settings, rows.count, value_bytes) + 2 * (loaded->ids.bytes() + batch.ids.bytes());
    if (loaded->memory > memory) throw DoesNotFit{};

    const Values& kept = loaded->batches_.emplace_back(batch.values);
    std::vector<std::string_view> filled;
    filled.reserve(batch.size());
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (kept[row].empty()) continue;
      loaded->ids.push_back(batch.ids[row]);
      filled.push_back(kept[row]);
    }
    std::ranges::copy(distinct.number_all(filled, hash_each(filled)), std::back_inserter(loaded->value_of));
  });
  loaded->values = distinct.strings();
  return loaded;
} catch (const DoesNotFit&) {
  return nullptr;
}

}  // namespace nearjoin::index
