#include "index/tables/prober.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <utility>

#include "base/cancellation.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kMostWaiting = 1 << 18;  // probes
constexpr std::size_t kTileWords = 2048;       // of a scan, compared with many queries while in cache

// Collects buckets and hands them on a chunk at a time.
class BucketQueue {
 public:
  explicit BucketQueue(const BucketSink& sink) : sink_(sink) {}

  void push(Bucket bucket, Origin origin) {
    buckets_[size_] = bucket;
    origins_[size_] = origin;
    size_ += bucket.count != 0 ? 1 : 0;
    if (size_ == kProbeChunk) flush();
  }
  void flush() {
    if (size_ != 0) sink_({buckets_.data(), size_}, origins_.data());
    size_ = 0;
  }

 private:
  const BucketSink& sink_;
  std::array<Bucket, kProbeChunk> buckets_;
  std::array<Origin, kProbeChunk> origins_;
  std::size_t size_ = 0;
};

}  // namespace

void Prober::probe(std::span<const Probe> probes) {
  stop_if_cancelled();
  if (!stats_.empty()) {
    for (const Probe& probe : probes) ++stats_[probe.query].probes;
  }
  if (cache_ != CachePolicy::bulk) add_heat(probes);
  unreported_ += probes.size();
  probe_chunk(probes);
  if (waiting_.size() >= kMostWaiting) finish();
}

// Many probes are sampled, from an offset that moves on with each call.
void Prober::add_heat(std::span<const Probe> probes) const {
  thread_local std::uint32_t turn = 0;
  turn = turn * 1664525 + 1013904223;
  const std::uint32_t weight = cache_ == CachePolicy::lookup && probes.size() > 32 ? 13 : 1;
  const std::uint32_t step = cache_ == CachePolicy::lookup ? weight : kReadsForOneHeat;
  for (std::size_t i = (turn >> 16) % step; i < probes.size(); i += step) {
    table_.range_of(probes[i].key).heat->touch(weight);
  }
}

// A probe of one block.
struct Prober::Step {
  const std::uint32_t* slot;
  const Block* block;
  const KeyRange* range;
  const Probe* probe;

  Origin origin() const { return {block, range, probe->key}; }
};

// Each pass prefetches what the next one reads: slots, perhaps fingerprints, entries, and then the sink.
void Prober::probe_chunk(std::span<const Probe> probes) {
  // Steps that sift fill the array from its end.
  std::array<Step, 2 * kProbeChunk> steps;
  Step* after_whole = steps.begin();
  Step* sifted = steps.end();
  const Table::RangeFinder range_of = table_.range_finder();
  for (const Probe& probe : probes) {
    const KeyRange& range = range_of(probe.key);
    const auto add = [&](const Block& block) {
      const std::uint32_t* slot = block.slot_of(probe.key);
      __builtin_prefetch(slot);
      const bool sifts = probe.filter.bits != 0 && block.fingerprints() != nullptr;
      *(sifts ? --sifted : after_whole++) = {slot, &block, &range, &probe};
    };
    if (!range.delta.empty()) add(range.delta);
    if (!range.replica.empty()) {
      add(range.replica);
    } else if (!range.replicated) {
      waiting_.push_back(probe);
    }
  }
  if (after_whole != steps.begin()) read_whole({steps.begin(), after_whole});
  if (sifted != steps.end()) read_sifted({sifted, steps.end()});
}

void Prober::read_whole(std::span<const Step> steps) const {
  std::array<Bucket, 2 * kProbeChunk> buckets;
  std::array<Origin, 2 * kProbeChunk> origins;
  std::size_t count = 0;
  for (const Step& step : steps) {
    const Bucket bucket = step.block->bucket_at(step.slot, step.probe->key, step.probe->query);
    buckets[count] = bucket;
    origins[count] = step.origin();
    count += bucket.count != 0 ? 1 : 0;
  }
  hand_on({buckets.data(), count}, origins.data());
}

void Prober::read_sifted(std::span<const Step> steps) {
  std::array<Sifting, 2 * kProbeChunk> siftings;
  std::size_t most_passages = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto [slot, block, range, probe] = steps[i];
    const std::uint32_t count = block->count_at(slot, probe->key);
    siftings[i] = {block->fingerprints() + block->first_at(slot), count, probe->filter};
    most_passages += count / kPassageEntries + 1;
    if (!stats_.empty()) stats_[probe->query].fingerprints += count;
  }
  if (passages_.size() < most_passages) passages_.resize(most_passages);
  std::span<const Passage> passed(
      passages_.data(), sieve_kernels().front().sift({siftings.data(), steps.size()}, passages_.data()));

  std::array<Bucket, kProbeChunk> buckets;
  std::array<Origin, kProbeChunk> origins;
  const std::size_t width = table_.shape().width;
  while (!passed.empty()) {
    const std::size_t count = std::min(passed.size(), kProbeChunk);
    for (std::size_t i = 0; i < count; ++i) {
      const Step& step = steps[passed[i].sifting];
      const unsigned skipped = std::countr_zero(passed[i].passed);
      const std::size_t first = step.block->first_at(step.slot) + passed[i].first + skipped;
      buckets[i] = {step.block->entries() + first * width,
                    static_cast<std::uint32_t>(std::bit_width(passed[i].passed >> skipped)),
                    step.probe->query};
      origins[i] = step.origin();
    }
    hand_on({buckets.data(), count}, origins.data());
    passed = passed.subspan(count);
  }
}

void Prober::hand_on(std::span<const Bucket> buckets, const Origin* origins) const {
  if (buckets.empty()) return;
  const std::size_t width = table_.shape().width;
  for (const Bucket& bucket : buckets) {
    const std::size_t last_word = std::min<std::size_t>(bucket.count * width, 24) - 1;
    __builtin_prefetch(bucket.entries);
    __builtin_prefetch(bucket.entries + last_word);
    for (std::size_t word = 8; word < last_word; word += 8) __builtin_prefetch(bucket.entries + word);
  }
  sink_(buckets, origins);
}

void Prober::finish() {
  if (counts_ != nullptr) counts_->memory += std::exchange(unreported_, 0) - waiting_.size();
  if (waiting_.empty()) return;
  if (counts_ != nullptr) counts_->disk += waiting_.size();
  boost::sort::spreadsort::integer_sort(
      waiting_.begin(), waiting_.end(), [](const Probe& probe, unsigned shift) { return probe.key >> shift; },
      [](const Probe& a, const Probe& b) { return a.key < b.key; });
  std::vector<std::uint64_t> pages;
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    const Probe& probe = waiting_[i];
    if (!stats_.empty()) ++stats_[probe.query].disk_probes;
    const std::uint64_t page = probe.key & top_mask(table_.page_depth(table_.range_of(probe.key)));
    if (!pages.empty() && pages.back() == page) continue;
    pages.push_back(page);
    starts.push_back(i);
  }
  starts.push_back(waiting_.size());

  table_.source().read_pages(table_.id(), pages, cache_, [&](std::size_t i, Run page) {
    stop_if_cancelled();
    const std::span<const Probe> probes(&waiting_[starts[i]], starts[i + 1] - starts[i]);
    if (probes.front().key != 0) page.take_through(probes.front().key - 1);
    page = page.take_through(probes.back().key | ~top_mask(table_.shape().key_bits));
    const KeyRange& range = table_.range_of(pages[i]);
    if (page.count != 0)
      probe_page(Block(page, table_.shape().unsifted(), table_.page_depth(range)), range, probes);
  });
  waiting_.clear();
}

void Prober::probe_page(const Block& page, const KeyRange& range, std::span<const Probe> probes) const {
  BucketQueue queue(sink_);
  for (const Probe& probe : probes) {
    queue.push(page.bucket_at(page.slot_of(probe.key), probe.key, probe.query), {&page, &range, probe.key});
  }
  queue.flush();
}

void Prober::scan(std::span<const std::uint32_t> queries) {
  for (std::size_t number = 0; number < table_.ranges().size(); ++number) {
    stop_if_cancelled();
    const KeyRange& range = table_.ranges()[number];
    for (const std::uint32_t query : queries.first(stats_.empty() ? 0 : queries.size())) {
      ++stats_[query].probes;
      stats_[query].disk_probes += range.replicated ? 0 : 1;
    }
    // The range is read once, however many the queries are.
    if (cache_ == CachePolicy::lookup) range.heat->touch(1);
    if (counts_ != nullptr) (range.replicated ? counts_->memory : counts_->disk) += queries.size();
    scan_block(range.delta, range, queries);
    if (range.replicated) {
      scan_block(range.replica, range, queries);
    } else {
      scan_block(Block(table_.read_primary(range).run(), table_.shape().unsifted(), range.depth), range,
                 queries);
    }
  }
}

void Prober::scan_block(const Block& block, const KeyRange& range,
                        std::span<const std::uint32_t> queries) const {
  const Run run = block.run();
  const std::size_t tile = std::max<std::size_t>(kTileWords / run.width, 1);
  BucketQueue queue(sink_);
  for (std::size_t at = 0; at < run.count; at += tile) {
    const auto count = static_cast<std::uint32_t>(std::min(tile, run.count - at));
    for (const std::uint32_t query : queries) {
      queue.push({block.entries() + at * run.width, count, query}, {&block, &range, 0});
    }
  }
  queue.flush();
}

void find_entries(const Table& table, const QueryContext& context, std::span<const std::uint64_t> keys,
                  const EntryVisitor& visit) {
  const std::size_t width = table.shape().width;
  const BucketSink sink = [&](std::span<const Bucket> buckets, const Origin* origins) {
    for (std::size_t b = 0; b < buckets.size(); ++b) {
      for (std::size_t i = 0; i < buckets[b].count; ++i) {
        const std::uint64_t* entry = buckets[b].entries + i * width;
        if (*entry != origins[b].key) continue;
        if (const auto ref = origins[b].live_ref(entry)) visit(buckets[b].query, entry, *ref);
      }
    }
  };
  Prober prober(table, {.cache = context.cache}, sink);
  ProbeQueue probes([&](std::span<const Probe> chunk) { prober.probe(chunk); });
  for (std::uint32_t i = 0; i < keys.size(); ++i) probes.push(keys[i], i);
  probes.flush();
  prober.finish();
}

}  // namespace nearjoin::index
