#include "storage/graph/index_graph.h"

#include <fmt/format.h>

#include "storage/graph/edges.h"

namespace nearjoin {
namespace {

constexpr std::uint64_t kMaxNeighboursRead = 100'000'000;
constexpr std::uint64_t kMostBytes = 32 << 20;
constexpr std::uint64_t kBytesForAList = 96;

}  // namespace

Neighbours IndexGraph::neighbours(Vertex vertex) {
  const auto found = records_.find(vertex);
  const Known& known = found != records_.end() ? found->second : read(vertex);
  if (known.node == kNoSeq) return {.own = known.linked};
  return {known.linked, near_.at(known.node), known.node};
}

void IndexGraph::forget() {
  records_ = decltype(records_)();
  near_ = decltype(near_)();
  allowance_.give_back(std::exchange(bytes_, 0));
  is_full_ = false;
}

const IndexGraph::Known& IndexGraph::read(Seq seq) {
  interrupt_();
  if (is_full_) forget();
  const FetchedRecords fetched = version_.fetch({&seq, 1}, Detail::whole, Traffic::lookup);
  const StoredRecord& stored = fetched[0];
  if (!stored.exists()) throw_damaged();
  Known known{.linked = std::move(linked_to(version_, {&seq, 1}, Traffic::lookup)[0])};
  account_for(known.linked.size());
  if (!stored.record.value.empty()) {
    known.node = stored.node;
    std::vector<Seq>& near = near_[stored.node];
    if (near.empty()) {
      near = std::move(records_near(version_, {&stored.record.value, 1}, kNoSeq, Traffic::lookup)[0]);
      account_for(near.size());
    }
    std::erase_if(known.linked, [&](Seq other) { return std::ranges::binary_search(near, other); });
  }
  return records_[seq] = std::move(known);
}

void IndexGraph::account_for(std::size_t neighbours) {
  neighbours_read_ += neighbours;
  if (neighbours_read_ > kMaxNeighboursRead) {
    throw Error(
        ErrorCode::too_costly,
        fmt::format("the graph is so dense here that the query reads over {} neighbours; ask for fewer "
                    "hops or steps",
                    kMaxNeighboursRead));
  }
  const std::uint64_t bytes = kBytesForAList + neighbours * sizeof(Seq);
  if (bytes_ < kMostBytes && allowance_.take(bytes)) {
    bytes_ += bytes;
  } else {
    is_full_ = true;
  }
}

}  // namespace nearjoin
