// A table in memory is copied whenever entries are merged into it. So that this takes little room, a large
// table is cut into key ranges. So that it takes little time, new entries gather in each range's delta until
// they are a fair part of the range.

#include "index/join/block_index.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

using Place = ValueShelf::Place;

constexpr std::size_t kFirstBatch = 16;
constexpr std::uint64_t kRangeBytes = 512 << 10;
constexpr unsigned kMostDepth = 6;
constexpr std::size_t kOlderForANewEntry = 12;  // in a range whose delta is due

// One query may hit every value.
constexpr std::uint64_t kValueBytes = sizeof(Hit);

Place place_for(const OneShot& join, const formats::RowSet& rows) {
  constexpr std::uint64_t kWorthAFile = 8 << 20;
  return has_long_values(rows) && rows.bytes > std::min(kWorthAFile, join.memory / 4) ? Place::file
                                                                                      : Place::memory;
}

// A scheme, and what it takes for the average value of a sample.
struct SizedScheme {
  SizedScheme(const Settings& settings, const Workload& workload)
      : scheme(make_scheme(settings, choose_plan(settings, workload))) {
    for (const std::string_view value : workload.sample.views())
      entries += scheme->count_entries(value) / static_cast<double>(workload.sample.size());
    constexpr std::size_t kSlotBytes = 6;
    for (const TableShape shape : scheme->tables())
      bytes += entries * static_cast<double>(entry_bytes(shape.width) + kSlotBytes);
  }

  std::shared_ptr<const Scheme> scheme;
  double entries = 0;          // in one table
  double bytes = kValueBytes;  // in all
};

void cut_into_ranges(Table& table, std::uint64_t bytes) {
  const unsigned depth = std::min<unsigned>(std::bit_width(bytes / kRangeBytes / 4) * 2,
                                            std::min(kMostDepth, table.shape().key_bits));
  if (depth == 0) return;
  std::vector<KeyRange> ranges(std::size_t{1} << depth, table.ranges()[0]);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i].depth = depth;
    ranges[i].start = i << (64 - depth);
  }
  table.replace(std::move(ranges));
}

Index empty_index(Settings settings, const Values& sample, std::uint64_t count, const MemoryShares& shares) {
  constexpr std::uint64_t kAlwaysSorted = 4 << 20;
  SizedScheme sized(settings, {Use::stored, count, sample});
  // A forced algorithm gives way if the entries of a single value do not fit.
  const bool gives_way = sized.entries * static_cast<double>(sorting_bytes(sized.scheme->tables()[0])) >
                         static_cast<double>(std::max(shares.index, kAlwaysSorted));
  if (gives_way) {
    settings.algorithm = kAutomatic;
    sized = {settings, {Use::stored, count, sample}};
  }
  if (const auto fitting = static_cast<std::uint64_t>(static_cast<double>(shares.index) / sized.bytes);
      fitting < count) {
    count = fitting + 1;
    sized = {settings, {Use::stored, count, sample}};
  }
  Index index = Index::of(sized.scheme);
  const auto bytes = static_cast<std::uint64_t>(sized.bytes * static_cast<double>(count));
  for (Table& table : index.tables) cut_into_ranges(table, bytes / index.tables.size());
  return index;
}

}  // namespace

BlockIndex::BlockIndex(const OneShot& join, const formats::RowSet& rows, std::uint64_t count, bool borrowed)
    : join_(join),
      shares_(join.memory, rows),
      place_(borrowed ? Place::borrowed : place_for(join, rows)),
      empty_(empty_index(join.settings, rows.sample, count, shares_)),
      index_(empty_),
      shelf_(std::in_place, place_),
      pace_(kFirstBatch, shares_.hits) {}

std::uint64_t BlockIndex::room() const {
  return shares_.index - std::min(shares_.index, table_bytes_ + shelf_->memory() + size_ * kValueBytes);
}

std::size_t BlockIndex::batch_limit(std::size_t count, const ValueAt& value_at) const {
  constexpr std::uint64_t kMostEntries = 1 << 18;  // in one table
  constexpr std::uint64_t kMostBytes = 48 << 20;
  std::uint64_t bytes = 0;  // of one entry in each table, of which each thread sorts one at a time
  for (unsigned i = 0; i < index_.tables.size(); ++i) {
    const TableShape shape = index_.tables[i].shape();
    bytes += i < thread_count() ? sorting_bytes(shape) : entry_bytes(shape.width);
  }
  auto left = static_cast<double>(std::min(kMostEntries, std::min(shares_.sorting, kMostBytes) / bytes));
  for (std::size_t i = 0; i < count; ++i) {
    left -= index_.scheme->count_entries(value_at(i));
    if (left < 0) return std::max<std::size_t>(i, 1);
  }
  return count;
}

void BlockIndex::add(ValueSpan values) {
  if (values.empty()) return;
  Postings added{{values.begin(), values.end()}, std::vector<Ref>(values.size())};
  std::iota(added.refs.begin(), added.refs.end(), size_);
  index_.apply({}, added, InsertMode::all_new);
  size_ += values.size();
  if (!join_.settings.metric->has_codes()) shelf_->add(values, room());
  merge_deltas(/*all=*/false);
  if (is_full()) merge_deltas(/*all=*/true);
}

void BlockIndex::merge_deltas(bool all) {
  std::atomic<std::uint64_t> total = 0;
  const auto merge = [&](std::size_t number) {
    Table& table = index_.tables[number];
    std::uint64_t largest = 0;
    for (std::size_t i = 0; i < table.ranges().size(); ++i) {
      KeyRange& range = table.edit_range(i);
      const std::size_t older = range.replica.run().count;
      const std::size_t newer = range.delta.run().count;
      if (newer > 0 && (all || newer * kOlderForANewEntry >= older)) {
        const Block delta = std::exchange(range.delta, {});
        range.replica =
            older == 0 ? delta : Block(range.replica.run(), delta.run(), table.shape(), range.depth);
      }
      const std::uint64_t bytes = Block::bytes_for(older + newer, table.shape(), range.depth);
      largest = std::max(largest, bytes);
      total += bytes;
    }
    total += largest;  // for its next copy
  };
  if (table_bytes_ > kRangeBytes) {
    parallel_for(index_.tables.size(), merge);
  } else {
    for (std::size_t number = 0; number < index_.tables.size(); ++number) merge(number);
  }
  table_bytes_ = total;
  // The holes that smaller copies have left would add up.
  if (table_bytes_ > shares_.index / 4 || place_ == Place::file) release_free_pages();
}

std::size_t BlockIndex::fill(ValueSpan values) {
  std::size_t at = 0;
  while (at < values.size() && !is_full()) {
    join_.context.check();
    const std::size_t count = batch_limit(values.size() - at, [&](std::size_t i) { return values[at + i]; });
    add(values.subspan(at, count));
    at += count;
  }
  return at;
}

void BlockIndex::clear() {
  index_ = empty_;
  shelf_.emplace(place_);
  size_ = 0;
  table_bytes_ = 0;
}

void BlockIndex::search(ValueSpan queries, HitPool& pool) {
  shelf_->load_if_busy(room());
  pool.add_search(index_, {queries, join_.settings.threshold, size_, {}, shelf_->store()}, {});
}

void BlockIndex::for_each_hit(ValueSpan queries, const std::function<void(const Hit&)>& visit) {
  pace_.run(queries.size(), [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
    join_.context.check();
    HitPool pool(most_hits);
    search(queries.subspan(begin, end - begin), pool);
    for (const std::vector<Hit>& hits : pool.parts()) {
      for (const Hit& hit : hits)
        visit({hit.ref, hit.distance, static_cast<std::uint32_t>(begin + hit.query)});
    }
    return PacedBatches::Done{end - begin, pool.size()};
  });
}

std::uint64_t memory_to_index(const Settings& settings, const formats::RowSet& rows) {
  constexpr std::uint64_t kAmpleBatch = 1 << 13;
  const Workload workload{Use::stored, rows.count, rows.sample};
  refuse_if_hopeless(settings, workload);
  const double tables = std::min(SizedScheme(settings, workload).bytes * static_cast<double>(rows.count),
                                 static_cast<double>(kUnboundedMemory));
  // The index has half of the memory and a batch an eighth, and a table that is not cut is copied whole.
  return std::max(3 * static_cast<std::uint64_t>(tables) + 3 * rows.bytes,
                  8 * std::min(rows.count, kAmpleBatch) * MemoryShares::kBatchRowBytes);
}

}  // namespace nearjoin::index
