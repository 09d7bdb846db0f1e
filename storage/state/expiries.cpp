// A row lists the seqs of one record range that fall due at one tick, as varints of the gaps between them.

#include "storage/state/expiries.h"

#include <algorithm>
#include <bit>

namespace nearjoin::storage {
namespace {

// A position is the tick's number and then the range's. That leaves room for ticks until the year 2514.
constexpr unsigned kRangeBits = std::bit_width(index::kMaxRef / kRangeRecords);
constexpr std::uint64_t kNoRow = ~std::uint64_t{0};

std::uint64_t position_of(UnixMillis expires_at, Seq seq = {}) {
  return due_time(expires_at) / kTick << kRangeBits | seq / kRangeRecords;
}
UnixMillis due_time_at(std::uint64_t position) { return (position >> kRangeBits) * kTick; }
Seq first_seq_at(std::uint64_t position) {
  return Seq(position % (std::uint64_t{1} << kRangeBits) * kRangeRecords);
}

std::vector<Seq> decode_row(std::uint64_t position, std::string_view row) {
  std::vector<Seq> seqs;
  for (Decoder decoder(row); !decoder.done();)
    seqs.push_back((seqs.empty() ? first_seq_at(position) : seqs.back()) + decoder.number());
  return seqs;
}

std::string encode_row(std::uint64_t position, std::span<const Seq> seqs) {
  std::string row;
  Seq previous = first_seq_at(position);
  for (const Seq seq : seqs) put_number(row, seq - std::exchange(previous, seq));
  return row;
}

struct Change {
  std::uint64_t position;
  bool adds;
  Seq seq;

  auto operator<=>(const Change&) const = default;
};

// Cuts off the leading changes that belong to one row, and returns what they leave in it.
std::vector<Seq> change_row(std::span<const Change>& changes, const Version& version) {
  const std::uint64_t position = changes.front().position;
  const std::vector<Seq> before =
      decode_row(position, version.disk->get(schedule_table(version.keyspace()), position).value_or(""));
  std::vector<Seq> erased;
  std::vector<Seq> added;
  for (; !changes.empty() && changes.front().position == position; changes = changes.subspan(1))
    (changes.front().adds ? added : erased).push_back(changes.front().seq);
  std::vector<Seq> kept;
  std::vector<Seq> after;
  std::ranges::set_difference(before, erased, std::back_inserter(kept));
  std::ranges::set_union(kept, added, std::back_inserter(after));
  return after;
}

// Returns when the first of the stored rows falls due, apart from those that have just been emptied.
UnixMillis first_due_apart_from(std::span<const std::uint64_t> emptied, const Version& version) {
  UnixMillis due = version.counters.next_due;
  if (emptied.empty() || due_time_at(emptied.front()) > due) return due;
  const std::uint64_t from = position_of(std::exchange(due, kNoExpiry));
  version.disk->scan(schedule_table(version.keyspace()), from,
                     [&](std::uint64_t position, std::string_view /*row*/) {
                       if (!std::ranges::binary_search(emptied, position)) due = due_time_at(position);
                       return due == kNoExpiry;
                     });
  return due;
}

}  // namespace

void reschedule(std::span<const Expiry> old, std::span<const StoredRecord> records, Version& version,
                Batch& batch) {
  std::vector<Change> changes;
  for (const auto& [seq, expires_at] : old) changes.push_back({position_of(expires_at, seq), false, seq});
  for (const auto& [record, seq, value_id] : records) {
    if (record.expires_at != kNoExpiry) changes.push_back({position_of(record.expires_at, seq), true, seq});
  }
  std::ranges::sort(changes);

  const TableId table = schedule_table(version.keyspace());
  std::vector<std::uint64_t> emptied;
  std::uint64_t first_written = kNoRow;
  for (std::span<const Change> left = changes; !left.empty();) {
    const std::uint64_t position = left.front().position;
    if (const std::vector<Seq> seqs = change_row(left, version); seqs.empty()) {
      batch.erase(table, position);
      emptied.push_back(position);
    } else {
      batch.put(table, position, encode_row(position, seqs));
      first_written = std::min(first_written, position);
    }
  }
  UnixMillis& next_due = version.counters.next_due;
  next_due = first_due_apart_from(emptied, version);
  if (first_written != kNoRow) next_due = earlier_of(next_due, due_time_at(first_written));
}

void scan_schedule(const Version& version, UnixMillis from,
                   const std::function<bool(UnixMillis due, Seq seq)>& visit) {
  version.disk->scan(schedule_table(version.keyspace()), position_of(from),
                     [&](std::uint64_t position, std::string_view row) {
                       return std::ranges::all_of(decode_row(position, row),
                                                  [&](Seq seq) { return visit(due_time_at(position), seq); });
                     });
}

}  // namespace nearjoin::storage
