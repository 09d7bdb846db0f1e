#include "storage/graph/index_graph.h"

#include <fmt/format.h>

#include "storage/read/edges.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kMaxNeighboursRead = 100'000'000;
constexpr std::uint64_t kMostBytes = 32 << 20;
constexpr std::uint64_t kBytesForARecord = 192;  // besides the elements of its lists

// Says what it takes for a moment to look a number up. One key's entries lie on one page, however many they
// are.
std::uint64_t bytes_to_look_up(const index::Table& secondary, std::uint64_t number) {
  constexpr std::uint64_t kBytesForAnEntry = 32;  // as stored, decoded and indexed
  const index::KeyRange& range = secondary.range_of(scatter(number));
  return range.replicated ? 0 : range.stored * kBytesForAnEntry;
}

}  // namespace

index::Neighbours IndexGraph::neighbours(index::Vertex vertex) {
  latest_ = kNoSeq;
  const auto found = records_.find(vertex);
  const Known& known = found != records_.end() ? found->second : read(Seq(vertex));
  latest_ = vertex;
  if (known.value_id == kNoSeq) return {.own = known.linked};
  return {known.linked, near_.at(known.value_id), known.value_id};
}

void IndexGraph::take_memory(std::uint64_t bytes) {
  if (allowance_.take(bytes)) return;
  forget();
  if (allowance_.take(bytes)) return;
  throw Error(ErrorCode::overloaded,
              "there is too little working memory left for so large a query; try again shortly, or " +
                  remedy(Remedy::allow_more_memory));
}

// Forgets all but the latest lists, which are in use. Moving a vector leaves its elements where they are.
void IndexGraph::forget() {
  auto records = std::exchange(records_, decltype(records_)());
  auto near = std::exchange(near_, decltype(near_)());
  std::uint64_t kept = 0;
  if (latest_ != kNoSeq) {
    const Known& known = records_[latest_] = std::move(records.at(latest_));
    kept = known.linked.capacity() * sizeof(Seq);
    if (known.value_id != kNoSeq)
      kept += (near_[known.value_id] = std::move(near.at(known.value_id))).capacity() * sizeof(Seq);
  }
  allowance_.give_back(std::exchange(bytes_, kept) - kept);
}

const IndexGraph::Known& IndexGraph::read(Seq seq) {
  context_.check();
  if (bytes_ > kMostBytes) forget();
  const FetchedRecords fetched = version_.fetch({&seq, 1}, Detail::whole, kLookup);
  const StoredRecord& stored = fetched[0];
  if (!stored.exists()) throw_damaged();
  const std::uint64_t passing_bytes =
      std::max(bytes_to_look_up(version_.secondaries[kLinks], seq),
               bytes_to_look_up(version_.secondaries[kValueMembers], stored.value_id));
  take_memory(kBytesForARecord + passing_bytes);
  Known known{.linked = read_links(seq)};
  const std::uint64_t own_bytes = kBytesForARecord + known.linked.capacity() * sizeof(Seq);
  if (!stored.record.value.empty()) {
    known.value_id = stored.value_id;
    const std::vector<index::Vertex>& near = near_to(stored);
    std::erase_if(known.linked, [&](index::Vertex other) { return std::ranges::binary_search(near, other); });
  }
  allowance_.give_back(passing_bytes);
  bytes_ += own_bytes;
  return records_[seq] = std::move(known);
}

// Takes the memory as the list grows, because a hub's may not fit.
std::vector<index::Vertex> IndexGraph::read_links(Seq seq) {
  std::vector<index::Vertex> links;
  if (version_.counters.links == 0) return links;
  find_seqs(version_.secondaries[kLinks], kLookup, std::array{seq}, [&](std::size_t /*i*/, Seq other) {
    if (const std::size_t size = links.size(); size == links.capacity()) {
      take_memory((2 * size + 2) * sizeof(Seq));
      links.reserve(2 * size + 2);
      allowance_.give_back(size * sizeof(Seq));
    }
    links.push_back(other);
  });
  count_read(links.size());
  std::ranges::sort(links);
  return links;
}

const std::vector<index::Vertex>& IndexGraph::near_to(const StoredRecord& stored) {
  if (const auto found = near_.find(stored.value_id); found != near_.end()) return found->second;
  NeighbourLists lists = records_near(version_, {&stored.record.value, 1}, kNoSeq, kLookup,
                                      std::bind_front(&IndexGraph::take_memory, this));
  count_read(lists[0].size());
  bytes_ += lists[0].capacity() * sizeof(Seq);
  return near_[stored.value_id] = std::move(lists[0]);
}

void IndexGraph::count_read(std::size_t neighbours) {
  neighbours_read_ += neighbours;
  if (neighbours_read_ <= kMaxNeighboursRead) return;
  throw Error(ErrorCode::too_costly,
              fmt::format("the graph is so dense here that the query reads over {} neighbours; ask for fewer "
                          "hops or steps",
                          kMaxNeighboursRead));
}

}  // namespace nearjoin::storage
