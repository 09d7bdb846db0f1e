#include "storage/write/remainder.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"

namespace nearjoin::storage {

Remainder::Remainder(const Version& version, const QueryContext& context, std::span<const Seq> removed,
                     std::span<const GoneValue> gone, index::Table links)
    : version_(version),
      context_(context),
      removed_(removed.begin(), removed.end()),
      links_(std::move(links)),
      members_(version, context) {
  for (const GoneValue& value : gone) gone_.insert(value.id);
}

void Remainder::values_near(index::ValueSpan values, const Visitor& visit) const {
  std::mutex mutex;
  for_each_slice(values.size(), [&](std::size_t begin, std::size_t end) {
    version_.search(values.subspan(begin, end - begin), version_.settings().threshold, context_,
                    [&](std::span<const index::Hit> hits, std::span<index::Distance> /*limits*/) {
                      const std::scoped_lock lock(mutex);
                      for (const index::Hit& hit : hits) {
                        if (!gone_.contains(Seq(hit.ref))) visit(begin + hit.query, hit.ref);
                      }
                    });
  });
}

void Remainder::values_of(std::span<const Seq> records, const Visitor& visit) {
  const FetchedRecords fetched = version_.fetch(records, Detail::id, context_);
  std::vector<Seq> value_ids(records.size());
  std::ranges::transform(fetched.records, value_ids.begin(), &StoredRecord::value_id);
  members_.load(value_ids);
  for (std::size_t i = 0; i < value_ids.size(); ++i) {
    if (!std::ranges::all_of(members_.of(value_ids[i]), [&](Seq seq) { return removed_.contains(seq); }))
      visit(i, value_ids[i]);
  }
}

void Remainder::neighbours(std::span<const index::Vertex> vertices, const Visitor& visit) {
  const std::vector<Seq> value_ids = ids_from<Seq>(vertices);
  members_.load(value_ids);
  std::vector<Seq> seqs(value_ids.size());
  for (std::size_t i = 0; i < value_ids.size(); ++i) seqs[i] = members_.of(value_ids[i]).front();
  const FetchedRecords holders = version_.fetch(seqs, Detail::value, context_);
  std::vector<std::string_view> values;
  std::vector<std::size_t> askers;
  for (std::size_t i = 0; i < value_ids.size(); ++i) {
    if (holders[i].record.value.empty()) continue;
    values.push_back(holders[i].record.value);
    askers.push_back(i);
  }
  values_near(values, [&](std::size_t i, index::Vertex value_id) { visit(askers[i], value_id); });
  if (version_.counters.links == 0) return;

  seqs.clear();
  askers.clear();
  for (std::size_t i = 0; i < value_ids.size(); ++i) {
    std::ranges::copy(members_.of(value_ids[i]), std::back_inserter(seqs));
    askers.resize(seqs.size(), i);
  }
  std::vector<Seq> linked;
  std::vector<std::size_t> linked_by;
  find_seqs(links_, context_, seqs, [&](std::size_t i, Seq other) {
    linked.push_back(other);
    linked_by.push_back(askers[i]);
  });
  const FetchedRecords others = version_.fetch(linked, Detail::id, context_);
  for (std::size_t i = 0; i < linked.size(); ++i) visit(linked_by[i], others[i].value_id);
}

std::vector<Seq> Remainder::records_of(std::span<const index::Vertex> vertices) const {
  std::vector<Seq> seqs;
  for (const Seq& value_id : ids_from<Seq>(vertices)) {
    std::ranges::copy_if(members_.of(value_id), std::back_inserter(seqs),
                         [&](Seq seq) { return !removed_.contains(seq); });
  }
  return seqs;
}

}  // namespace nearjoin::storage
