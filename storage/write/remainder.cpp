#include "storage/write/remainder.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"

namespace nearjoin::storage {

Remainder::Remainder(const Version& version, index::CachePolicy cache, std::span<const Seq> removed,
                     std::span<const GoneNode> gone, index::Table links)
    : version_(version),
      cache_(cache),
      removed_(removed.begin(), removed.end()),
      links_(std::move(links)),
      members_(version, cache) {
  for (const GoneNode& node : gone) gone_.insert(node.name);
}

void Remainder::nodes_near(index::ValueSpan values, const Visitor& visit) const {
  std::mutex mutex;
  for_each_slice(values.size(), [&](std::size_t begin, std::size_t end) {
    version_.index.search(
        version_.lookup_of(values.subspan(begin, end - begin), version_.settings().threshold, cache_),
        version_.reading(cache_),
        [&](std::span<const index::Hit> hits, std::span<index::Distance> /*limits*/) {
          const std::scoped_lock lock(mutex);
          for (const index::Hit& hit : hits) {
            if (!gone_.contains(hit.ref)) visit(begin + hit.query, hit.ref);
          }
        });
  });
}

void Remainder::nodes_of(std::span<const Seq> records, const Visitor& visit) {
  const FetchedRecords fetched = version_.fetch(records, Detail::id, cache_);
  std::vector<Seq> nodes(records.size());
  std::ranges::transform(fetched.records, nodes.begin(), &StoredRecord::node);
  members_.load(nodes);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!std::ranges::all_of(members_.of(nodes[i]), [&](Seq seq) { return removed_.contains(seq); }))
      visit(i, nodes[i]);
  }
}

void Remainder::neighbours(std::span<const Seq> nodes, const Visitor& visit) {
  members_.load(nodes);
  std::vector<Seq> seqs(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) seqs[i] = members_.of(nodes[i]).front();
  const FetchedRecords holders = version_.fetch(seqs, Detail::value, cache_);
  std::vector<std::string_view> values;
  std::vector<std::size_t> askers;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (holders[i].record.value.empty()) continue;
    values.push_back(holders[i].record.value);
    askers.push_back(i);
  }
  nodes_near(values, [&](std::size_t i, Seq node) { visit(askers[i], node); });
  if (version_.counters.links == 0) return;

  seqs.clear();
  askers.clear();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    std::ranges::copy(members_.of(nodes[i]), std::back_inserter(seqs));
    askers.resize(seqs.size(), i);
  }
  std::vector<Seq> linked;
  std::vector<std::size_t> linked_by;
  find_numbers(links_, version_.reading(cache_), seqs,
               [&](std::size_t i, const std::uint64_t* /*words*/, Seq other) {
                 linked.push_back(other);
                 linked_by.push_back(askers[i]);
               });
  const FetchedRecords others = version_.fetch(linked, Detail::id, cache_);
  for (std::size_t i = 0; i < linked.size(); ++i) visit(linked_by[i], others[i].node);
}

std::vector<Seq> Remainder::records_of(std::span<const Seq> nodes) const {
  std::vector<Seq> seqs;
  for (const Seq& node : nodes) {
    std::ranges::copy_if(members_.of(node), std::back_inserter(seqs),
                         [&](Seq seq) { return !removed_.contains(seq); });
  }
  return seqs;
}

}  // namespace nearjoin::storage
