#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "index/model/answers.h"
#include "index/tables/table.h"

namespace nearjoin::index {

// Asks, for one query, for the entries under a key. The bits below the table's key bits are zero.
struct Probe {
  std::uint64_t key;
  std::uint32_t query;
  FingerprintFilter filter{};  // entries that fail it may be left out
};

// The cache lines of this many probes fit the first-level cache together.
inline constexpr std::size_t kProbeChunk = 256;

// Collects probes and hands them on a chunk at a time.
class ProbeQueue {
 public:
  explicit ProbeQueue(std::function<void(std::span<const Probe>)> sink) : sink_(std::move(sink)) {}

  // `wanted` spares the caller a branch that could not be predicted.
  void push(std::uint64_t key, std::uint32_t query, bool wanted = true) { push({key, query}, wanted); }
  void push(Probe probe, bool wanted) {
    probes_[size_] = probe;
    size_ += wanted ? 1 : 0;
    if (size_ == kProbeChunk) flush();
  }
  // Pushes probe_of(first) and on, up to `end`.
  template <typename ProbeOf>
  void push_each(std::uint32_t first, std::uint32_t end, const ProbeOf& probe_of) {
    while (first < end) {
      const std::size_t count = std::min<std::size_t>(end - first, kProbeChunk - size_);
      for (Probe& probe : std::span(probes_).subspan(size_, count)) probe = probe_of(first++);
      size_ += count;
      if (size_ == kProbeChunk) flush();
    }
  }
  void flush() {
    if (size_ != 0) sink_({probes_.data(), size_});
    size_ = 0;
  }

 private:
  std::function<void(std::span<const Probe>)> sink_;
  std::array<Probe, kProbeChunk> probes_;
  std::uint16_t size_ = 0;
};

// Where a bucket came from.
struct Origin {
  const Block* block;
  const KeyRange* range;
  std::uint64_t key;  // that was probed; the bucket may hold entries of other keys too

  // The ref of one of the bucket's entries, unless that entry has been erased or overridden.
  std::optional<Ref> live_ref(const std::uint64_t* entry) const {
    const Run run = block->run();
    const std::size_t at = block->position_of(entry);
    const Ref ref = run.ref(at);
    if (range->delta_overrides &&
        (block == &range->delta ? run.is_tombstone(at) : range->delta.run().contains(*entry, ref))) {
      return std::nullopt;
    }
    return ref;
  }
};

// Gets a few hundred buckets at a time, prefetched, and the origin of each.
using BucketSink = std::function<void(std::span<const Bucket>, const Origin*)>;

// Turns probes of one table into buckets. Those that need the disk wait, and are then made in key order, so
// that a page is read once for all of them.
class Prober {
 public:
  // `stats`, if not empty, is indexed by query.
  Prober(const Table& table, const QueryContext& context, const BucketSink& sink,
         std::span<SearchStats> stats = {})
      : table_(table), cache_(context.cache), counts_(context.probes), sink_(sink), stats_(stats) {}

  // Takes one chunk.
  void probe(std::span<const Probe> probes);
  // Makes the probes that still wait.
  void finish();

  // Gives every entry of the table to each of the queries.
  void scan(std::span<const std::uint32_t> queries);

 private:
  struct Step;

  void probe_chunk(std::span<const Probe> probes);
  void read_whole(std::span<const Step> steps) const;
  void read_sifted(std::span<const Step> steps);
  void hand_on(std::span<const Bucket> buckets, const Origin* origins) const;
  void add_heat(std::span<const Probe> probes) const;
  void probe_page(const Block& page, const KeyRange& range, std::span<const Probe> probes) const;
  void scan_block(const Block& block, const KeyRange& range, std::span<const std::uint32_t> queries) const;

  const Table& table_;
  CachePolicy cache_;
  ProbeCounts* counts_;
  const BucketSink& sink_;
  std::span<SearchStats> stats_;
  std::vector<Probe> waiting_;
  std::vector<Passage> passages_;
  std::uint64_t unreported_ = 0;  // probes that the counts lack
};

using EntryVisitor = std::function<void(std::size_t query, const std::uint64_t* words, Ref ref)>;

// For tables keyed by the whole first word: visits the entries under each key, in no order. These
// probes are not counted.
void find_entries(const Table& table, const QueryContext& context, std::span<const std::uint64_t> keys,
                  const EntryVisitor& visit);

}  // namespace nearjoin::index
