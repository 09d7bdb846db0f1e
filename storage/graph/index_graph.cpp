#include "storage/graph/index_graph.h"

#include <fmt/format.h>

#include "storage/directories.h"
#include "storage/graph/edges.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kMaxNeighboursRead = 100'000'000;
constexpr std::uint64_t kMostBytes = 32 << 20;
constexpr std::uint64_t kBytesForARecord = 192;  // besides the elements of its lists

// What it takes for a moment to look a number up. One key's entries lie on one page, however many they are.
std::uint64_t bytes_to_look_up(const index::Table& directory, std::uint64_t number) {
  constexpr std::uint64_t kBytesForAnEntry = 32;  // as stored, decoded and indexed
  const index::KeyRange& range = directory.range_of(scatter(number));
  return range.replicated ? 0 : range.stored * kBytesForAnEntry;
}

}  // namespace

index::Neighbours IndexGraph::neighbours(index::Vertex vertex) {
  latest_ = kNoSeq;
  const auto found = records_.find(vertex);
  const Known& known = found != records_.end() ? found->second : read(vertex);
  latest_ = vertex;
  if (known.node == kNoSeq) return {.own = known.linked};
  return {known.linked, near_.at(known.node), known.node};
}

void IndexGraph::take_memory(std::uint64_t bytes) {
  if (allowance_.take(bytes)) return;
  forget();
  if (allowance_.take(bytes)) return;
  throw Error(ErrorCode::overloaded,
              "there is too little working memory left for so large a query; try again shortly, or " +
                  remedy(Remedy::allow_more_memory));
}

// All but the latest lists, which are in use. Moving a vector leaves its elements where they are.
void IndexGraph::forget() {
  auto records = std::exchange(records_, decltype(records_)());
  auto near = std::exchange(near_, decltype(near_)());
  std::uint64_t kept = 0;
  if (latest_ != kNoSeq) {
    const Known& known = records_[latest_] = std::move(records.at(latest_));
    kept = known.linked.capacity() * sizeof(Seq);
    if (known.node != kNoSeq)
      kept += (near_[known.node] = std::move(near.at(known.node))).capacity() * sizeof(Seq);
  }
  allowance_.give_back(std::exchange(bytes_, kept) - kept);
}

const IndexGraph::Known& IndexGraph::read(Seq seq) {
  context_.check();
  if (bytes_ > kMostBytes) forget();
  const FetchedRecords fetched = version_.fetch({&seq, 1}, Detail::whole, index::CachePolicy::lookup);
  const StoredRecord& stored = fetched[0];
  if (!stored.exists()) throw_damaged();
  const std::uint64_t passing_bytes =
      std::max(bytes_to_look_up(version_.directories[kLinks], seq),
               bytes_to_look_up(version_.directories[kNodeMembers], stored.node));
  take_memory(kBytesForARecord + passing_bytes);
  Known known{.linked = read_links(seq)};
  const std::uint64_t own_bytes = kBytesForARecord + known.linked.capacity() * sizeof(Seq);
  if (!stored.record.value.empty()) {
    known.node = stored.node;
    const std::vector<Seq>& near = near_to(stored);
    std::erase_if(known.linked, [&](Seq other) { return std::ranges::binary_search(near, other); });
  }
  allowance_.give_back(passing_bytes);
  bytes_ += own_bytes;
  return records_[seq] = std::move(known);
}

// Takes the memory as the list grows, because a hub's may not fit.
std::vector<Seq> IndexGraph::read_links(Seq seq) {
  std::vector<Seq> links;
  if (version_.counters.links == 0) return links;
  find_numbers(version_.directories[kLinks], version_.reading(index::CachePolicy::lookup), {&seq, 1},
               [&](std::size_t /*i*/, const std::uint64_t* /*words*/, Seq other) {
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

const std::vector<Seq>& IndexGraph::near_to(const StoredRecord& stored) {
  if (const auto found = near_.find(stored.node); found != near_.end()) return found->second;
  SeqLists lists = records_near(version_, {&stored.record.value, 1}, kNoSeq, index::CachePolicy::lookup);
  count_read(lists[0].size());
  const std::uint64_t bytes = lists[0].capacity() * sizeof(Seq);
  take_memory(bytes);
  bytes_ += bytes;
  return near_[stored.node] = std::move(lists[0]);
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
