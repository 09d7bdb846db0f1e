#include "storage/graph/regions.h"

#include <algorithm>
#include <deque>

#include "index/graph/partitioner.h"
#include "storage/directories.h"
#include "storage/graph/allowance.h"
#include "storage/graph/edges.h"
#include "storage/read/answers.h"

namespace nearjoin {
namespace {

// A record with more of either is dense. A clique's pairs would take room by the square.
constexpr std::size_t kMostPairsListed = 64;
constexpr std::size_t kMostLinksListed = 1024;
constexpr std::size_t kListedIfDense = 4;

// In the region, in METIS and in the packed partitions together.
constexpr std::uint64_t kBytesForARecord = 180;
constexpr std::uint64_t kBytesForANeighbour = 56;
constexpr std::uint32_t kMostRegionRecords = 1 << 21;  // METIS cannot be interrupted

constexpr std::size_t kBatchRecords = 1024;

// The neighbours of a record in no group need no search.
SeqLists pairs_of(const Version& version, std::span<const Seq> seqs) {
  SeqLists lists(seqs.size());
  if (version.counters.nodes == 0) return lists;
  std::vector<std::size_t> places;
  std::vector<Seq> grouped;
  find_numbers(version.directories[kGroupOf], version.reading(Traffic::bulk), seqs,
               [&](std::size_t i, const std::uint64_t* /*words*/, Seq seq) {
                 places.push_back(i);
                 grouped.push_back(seq);
               });
  for (std::size_t at = 0; at < grouped.size(); at += fetch_size(Detail::whole)) {
    const FetchedRecords fetched = version.fetch(
        std::span(grouped).subspan(at, std::min(fetch_size(Detail::whole), grouped.size() - at)),
        Detail::whole, Traffic::bulk);
    std::vector<std::string_view> values;
    std::vector<std::size_t> askers;
    for (std::size_t i = 0; i < fetched.records.size(); ++i) {
      if (fetched[i].record.value.empty()) continue;
      values.push_back(fetched[i].record.value);
      askers.push_back(places[at + i]);
    }
    SeqLists near = records_near(version, values, kMostPairsListed, Traffic::bulk);
    for (std::size_t i = 0; i < askers.size(); ++i) lists[askers[i]] = std::move(near[i]);
  }
  return lists;
}

class RegionReader {
 public:
  RegionReader(const Version& version, const Interrupt& interrupt)
      : version_(version), interrupt_(interrupt), taken_(version.counters.next_seq) {}

  // Empty after the last.
  Region read(Allowance& allowance) {
    Region region;
    std::size_t neighbours = 0;
    for (std::uint64_t bytes = 0; !queue_.empty() || find_seeds();) {
      interrupt_();
      const std::size_t records_before = region.size();
      const std::size_t added = read_batch(region);
      const std::uint64_t more =
          (region.size() - records_before) * kBytesForARecord + added * kBytesForANeighbour;
      neighbours += added;
      bytes += more;
      if (bytes > version_.budget->work_limit / 4 * 3 || !allowance.take(more) ||
          region.size() >= kMostRegionRecords ||
          neighbours + kBatchRecords * (kMostPairsListed + kMostLinksListed) > kMaxRegionNeighbours) {
        break;
      }
    }
    // The next region grows from a seed of its own: this one's rim would make a thin shell.
    for (const Seq seq : std::exchange(queue_, {})) {
      taken_[seq] = false;
      next_seed_ = std::min(next_seed_, seq);
    }
    return region;
  }

 private:
  void take(Seq seq) {
    if (taken_[seq]) return;
    taken_[seq] = true;
    queue_.push_back(seq);
  }

  // One seed if it has neighbours, so that a region is compact; records in no group come in batches.
  bool find_seeds() {
    while (queue_.empty() && (!seeds_.empty() || next_seed_ < taken_.size())) {
      if (seeds_.empty()) read_seeds();
      for (; queue_.empty() && !seeds_.empty(); seeds_.pop_front()) take(seeds_.front());
    }
    return !queue_.empty();
  }

  void read_seeds() {
    interrupt_();
    std::vector<Seq> seqs;
    for (; next_seed_ < taken_.size() && seqs.size() < kBatchRecords; ++next_seed_) {
      if (!taken_[next_seed_]) seqs.push_back(next_seed_);
    }
    std::vector<bool> grouped(seqs.size());
    find_numbers(version_.directories[kGroupOf], version_.reading(Traffic::bulk), seqs,
                 [&](std::size_t i, const std::uint64_t* /*words*/, Seq /*seq*/) { grouped[i] = true; });
    const FetchedRecords fetched = version_.fetch(seqs, Detail::id, Traffic::bulk);
    for (std::size_t i = 0; i < seqs.size(); ++i) {
      if (grouped[i]) {
        seeds_.push_back(seqs[i]);
      } else if (fetched[i].exists()) {
        take(seqs[i]);
      }
    }
  }

  // Returns how many neighbours it listed.
  std::size_t read_batch(Region& region) {
    const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(std::min(queue_.size(), kBatchRecords));
    const std::vector<Seq> seqs(queue_.begin(), end);
    queue_.erase(queue_.begin(), end);
    const SeqLists links = linked_to(version_, seqs, Traffic::bulk);
    const SeqLists pairs = pairs_of(version_, seqs);
    std::size_t listed = 0;
    std::vector<Seq> list;
    for (std::size_t i = 0; i < seqs.size(); ++i) {
      list.clear();
      std::ranges::set_union(links[i], pairs[i], std::back_inserter(list));
      std::erase(list, seqs[i]);
      const bool dense = pairs[i].size() > kMostPairsListed || links[i].size() > kMostLinksListed;
      if (dense) list.resize(kListedIfDense);
      for (const Seq neighbour : list) take(neighbour);
      region.add(seqs[i], list, dense);
      listed += list.size();
    }
    return listed;
  }

  const Version& version_;
  const Interrupt& interrupt_;
  std::vector<bool> taken_;  // for each seq: in a region, or in the queue
  std::deque<Seq> queue_;
  std::deque<Seq> seeds_;  // in groups; some may have been taken since
  Seq next_seed_ = 0;
};

}  // namespace

void for_each_region(const Version& version, const Interrupt& interrupt,
                     const std::function<void(const Region&)>& visit) {
  const Lease for_the_reader(*version.budget, version.counters.next_seq / 8);
  RegionReader reader(version, interrupt);
  while (true) {
    Allowance allowance(*version.budget);
    const Region region = reader.read(allowance);
    if (region.size() == 0) return;
    visit(region);
  }
}

}  // namespace nearjoin
