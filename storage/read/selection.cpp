#include "storage/read/selection.h"

#include "formats/batch_sizes.h"
#include "formats/reservoir.h"
#include "storage/read/snapshot.h"

namespace nearjoin::storage {
namespace {

// So many records are read in order in about the time of one that is read by itself.
constexpr std::uint64_t kCostOfASingleRead = 16;
constexpr std::size_t kRecordsAtOnce = 512;

// Visits the records that have a value and pass, oldest first.
void for_each_passing(const Version& version, const index::Filter& filter, const auto& visit) {
  const auto sift = [&](const FetchedRecords& batch) {
    stop_if_cancelled();
    for (const StoredRecord& stored : batch.records) {
      if (!stored.record.value.empty() && filter.passes(stored.record.meta)) visit(stored);
    }
  };
  version.for_each_batch(sift, kRecordsAtOnce);
}

void read_passing(const Version& version, const index::Filter& filter, std::size_t batch_rows,
                  const std::function<void(const formats::Rows&)>& visit) {
  formats::Rows rows;
  std::size_t bytes = 0;
  for_each_passing(version, filter, [&](const StoredRecord& stored) {
    const index::Record& record = stored.record;
    rows.lines.push_back(stored.seq);
    rows.ids.push_back(record.id);
    rows.values.push_back(record.value);
    rows.originals.push_back({});
    rows.metas.push_back(record.meta);
    rows.sources.push_back({});
    bytes += record.id.size() + record.value.size() + record.meta.size();
    if (rows.size() < batch_rows && bytes / formats::kBatchBytesForARow < batch_rows) return;
    visit(std::exchange(rows, {}));
    bytes = 0;
  });
  if (rows.size() > 0) visit(rows);
}

}  // namespace

bool Selection::contains(Seq seq) {
  if (is_listed_) {
    const SeqBlock wanted = SeqBlock::of(seq);
    const auto block = std::ranges::lower_bound(passing_, wanted.number, {}, &SeqBlock::number);
    return block != passing_.end() && block->number == wanted.number && (block->bits & wanted.bits) != 0;
  }
  // One thread makes the list, while the others go on as before.
  if (read_singly_++ == version_.counters.records / kCostOfASingleRead) is_listed_ = list_all();
  return filter_.passes(version_.fetch({&seq, 1}, Detail::as_sent, {.cache = cache_})[0].record.meta);
}

bool Selection::list_all() {
  const Counters& counters = version_.counters;
  const std::uint64_t most_blocks = std::min(counters.records, counters.next_seq / kBlockSeqs + 1);
  if (!allowance_.take(most_blocks * sizeof(SeqBlock))) return false;
  passing_.reserve(most_blocks);
  const auto list = [&](const FetchedRecords& batch) {
    stop_if_cancelled();
    for (const StoredRecord& stored : batch.records) {
      if (!filter_.passes(stored.record.meta)) continue;
      const SeqBlock block = SeqBlock::of(stored.seq);
      if (passing_.empty() || passing_.back().number != block.number) passing_.push_back(block);
      passing_.back().bits |= block.bits;
    }
  };
  version_.for_each_batch(list, kRecordsAtOnce, Detail::as_sent);
  return true;
}

formats::RowSet Snapshot::rows(const index::Filter& filter) const {
  formats::RowSet set{.read = [version = version_, filter](std::size_t batch_rows, const auto& visit) {
    read_passing(*version, filter, batch_rows, visit);
  }};
  formats::Reservoir reservoir;
  for_each_passing(*version_, filter, [&](const StoredRecord& stored) {
    const std::string_view value = stored.record.value;
    ++set.count;
    set.bytes += stored.record.id.size() + value.size();
    reservoir.offer({.text = value}, value.size());
  });
  reservoir.shrink_to(formats::sample_bytes(set.bytes));
  for (const formats::Reservoir::Kept& kept : reservoir.kept()) set.sample.push_back(kept.text);
  return set;
}

}  // namespace nearjoin::storage
