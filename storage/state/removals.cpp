#include "storage/state/removals.h"

#include <algorithm>

namespace nearjoin::storage {
namespace {

constexpr std::size_t kRemovalsInARow = 256;

bool decode_row(std::string_view row, const std::function<bool(const Removal&)>& visit) {
  for (Decoder decoder(row); !decoder.done();) {
    const Seq seq(decoder.number());
    if (!visit({seq, decoder.bytes()})) return false;
  }
  return true;
}

void trim(Version& version, Batch& batch) {
  Counters& counters = version.counters;
  const std::uint64_t kept = std::max(kLeastRemovalsKept, counters.records);
  if (counters.removals <= kept + kept / 8) return;
  const TableId table = removals_table(version.keyspace());
  version.disk->scan(table, counters.feed_start, [&](std::uint64_t last, std::string_view row) {
    std::uint64_t in_row = 0;
    decode_row(row, [&](const Removal&) { return ++in_row > 0; });
    if (counters.removals - in_row < kept) return false;
    counters.removals -= in_row;
    counters.feed_start = Seq(last + 1);
    batch.erase(table, last);
    return true;
  });
}

}  // namespace

void log_removals(std::span<const Removal> removals, Version& version, Batch& batch) {
  if (removals.empty()) return;
  trim(version, batch);
  std::string row;
  for (std::size_t i = 0; i < removals.size(); ++i) {
    put_number(row, removals[i].seq);
    put_bytes(row, removals[i].id);
    if ((i + 1) % kRemovalsInARow != 0 && i + 1 < removals.size()) continue;
    batch.put(removals_table(version.keyspace()), removals[i].seq, row);
    row.clear();
  }
  version.counters.removals += removals.size();
}

void scan_removals(const Version& version, Seq from, const std::function<bool(const Removal&)>& visit) {
  version.disk->scan(
      removals_table(version.keyspace()), from, [&](std::uint64_t /*last*/, std::string_view row) {
        return decode_row(row, [&](const Removal& removal) { return removal.seq < from || visit(removal); });
      });
}

}  // namespace nearjoin::storage
