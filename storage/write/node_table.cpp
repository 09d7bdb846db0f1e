#include "storage/write/node_table.h"

#include <algorithm>

#include "index/graph/union_find.h"
#include "index/join/self_join.h"
#include "storage/directories.h"

namespace nearjoin::storage {
namespace {

constexpr Seq kRemoved = Seq{1} << 63;
constexpr index::Ref kFirstOwnValue = index::kMaxRef + 1;

bool is_live(Seq member) { return (member & kRemoved) == 0; }

}  // namespace

bool NodeTable::Node::has_newcomer() const {
  return std::any_of(members.begin() + stored, members.end(), is_live);
}

NodeTable::NodeTable(const Version& version, index::ValueSpan values, std::span<const StoredRecord> leaving,
                     index::CachePolicy cache, std::size_t most_hits)
    : value_count_(values.size()) {
  {
    index::HitPool pool(most_hits);
    pool.add_search(version.index, version.lookup_of(values, version.settings().threshold, cache),
                    version.reading(cache));
    index::add_self_join(version.settings(), values, kFirstOwnValue, pool);
    hits_ = pool.lists(values.size());
    hit_count_ = pool.size();
  }
  nodes_.reserve(values.size() + 1 + std::min(hit_count_, values.size()));
  nodes_.resize(values.size() + 1);
  for (std::size_t i = 0; i < values.size(); ++i) nodes_[i].value = values[i];
  number_hits(values.size());
  for (const StoredRecord& stored : leaving) {
    if (stored.exists() && !stored.record.value.empty())
      nodes_[add_stored(stored.node)].value = stored.record.value;
  }
  load_members(version, cache);
}

std::uint32_t NodeTable::add_stored(Seq name) {
  const auto [found, is_new] = numbers_.try_emplace(name, nodes_.size());
  if (is_new) nodes_.emplace_back().name = name;
  return found->second;
}

// A value that is stored already was hit twice by its neighbours, and once by itself. Those extra hits are
// pointed at the node after the values, which never has a member.
void NodeTable::number_hits(std::size_t values) {
  for (const index::Hit& hit : hits_.all()) {
    if (!hit.is_identical) continue;
    nodes_[hit.query].name = hit.ref;
    numbers_.emplace(hit.ref, hit.query);
  }
  for (index::Hit& hit : hits_.all()) {
    if (hit.ref < kFirstOwnValue) {
      hit.ref = hit.is_identical ? values : add_stored(hit.ref);
    } else {
      hit.ref = nodes_[hit.ref - kFirstOwnValue].name == kNoSeq ? hit.ref - kFirstOwnValue : values;
    }
  }
}

void NodeTable::load_members(const Version& version, index::CachePolicy cache) {
  std::vector<Seq> names;
  names.reserve(numbers_.size());
  for (const auto& [name, number] : numbers_) names.push_back(name);
  NodeMembers members(version, cache);
  members.load(names);
  for (Node& node : nodes_) {
    if (node.name == kNoSeq) continue;
    const std::span<const Seq> seqs = members.of(node.name);
    node.members.assign(seqs.begin(), seqs.end());
    node.stored = node.live = seqs.size();
  }
}

std::uint64_t NodeTable::match(std::uint32_t value, Seq except, std::uint32_t except_node,
                               std::uint64_t limit, std::vector<index::Hit>& out) {
  const auto first = static_cast<std::ptrdiff_t>(out.size());
  std::uint64_t total = 0;
  const auto visit = [&](std::uint32_t number, index::Distance distance) {
    const Node& node = nodes_[number];
    total += node.live - (except != kNoSeq && number == except_node ? 1 : 0);
    for (std::size_t i = node.first_live; i < node.members.size() && limit > 0; ++i) {
      const index::Hit hit{node.members[i], distance};
      if (!is_live(hit.ref) || hit.ref == except) continue;
      if (out.size() - first == limit) {
        if (!index::kNearerThenOlder(hit, out[first])) return;
        std::pop_heap(out.begin() + first, out.end(), index::kNearerThenOlder);
        out.pop_back();
      }
      out.push_back(hit);
      std::push_heap(out.begin() + first, out.end(), index::kNearerThenOlder);
    }
  };
  visit(value, {});
  for (const index::Hit& hit : hits_.of(value)) visit(hit.ref, hit.distance);
  std::sort_heap(out.begin() + first, out.end(), index::kNearerThenOlder);
  return total;
}

Seq NodeTable::add(std::uint32_t node, Seq seq) {
  Node& joined = nodes_[node];
  if (joined.name == kNoSeq) joined.name = seq;
  joined.members.push_back(seq);
  joined.changed = true;
  ++joined.live;
  return joined.name;
}

void NodeTable::remove(std::uint32_t node, Seq seq) {
  Node& left = nodes_[node];
  *std::partition_point(left.members.begin(), left.members.end(),
                        [&](Seq member) { return (member & ~kRemoved) < seq; }) |= kRemoved;
  while (left.first_live < left.members.size() && !is_live(left.members[left.first_live])) ++left.first_live;
  left.changed = true;
  --left.live;
}

void NodeTable::write_changes(DirectoryChanges& directories, JournalEntry& entry) const {
  entry.added.values.reserve(value_count_);
  entry.added.refs.reserve(value_count_);
  for (const Node& node : nodes_) {
    if (!node.changed) continue;
    if (node.stored == 0 && node.live > 0) entry.added.add(node.value, node.name);
    if (node.stored > 0 && node.live == 0) entry.erased.add(node.value, node.name);

    const bool were_listed = node.stored != 1 || (node.members[0] & ~kRemoved) != node.name;
    const bool are_listed = node.live != 1 || node.members[node.first_live] != node.name;
    for (std::size_t i = 0; i < node.members.size(); ++i) {
      const bool was_listed = were_listed && i < node.stored;
      const bool is_listed = are_listed && is_live(node.members[i]);
      if (is_listed && !was_listed) directories[kNodeMembers].put(scatter(node.name), node.members[i]);
      if (was_listed && !is_listed)
        directories[kNodeMembers].erase(scatter(node.name), node.members[i] & ~kRemoved);
    }
  }
}

std::vector<GoneNode> NodeTable::gone_nodes() const {
  std::vector<GoneNode> gone;
  for (const Node& node : nodes_) {
    if (node.stored > 0 && !node.has_survivor())
      gone.push_back({node.name, node.value, node.members[0] & ~kRemoved});
  }
  return gone;
}

std::vector<Joiner> NodeTable::joiners(std::vector<Seq>* gainers) {
  index::UnionFind clusters(nodes_.size());
  std::vector<bool> joins(nodes_.size());
  for (std::uint32_t value = 0; value < value_count_; ++value) {
    if (!nodes_[value].has_newcomer()) continue;
    if (nodes_[value].live > 1) joins[value] = true;
    for (const index::Hit& hit : hits_.of(value)) {
      if (nodes_[hit.ref].live == 0) continue;
      clusters.unite(value, hit.ref);
      joins[value] = joins[hit.ref] = true;
    }
  }

  // A node's survivors are in one group already, so one of them stands for all.
  std::vector<Joiner> joiners;
  for (std::uint32_t number = 0; number < nodes_.size(); ++number) {
    if (!joins[number]) continue;
    const Node& node = nodes_[number];
    if (gainers != nullptr)
      std::ranges::copy_if(std::span(node.members.data(), node.stored), std::back_inserter(*gainers),
                           is_live);
    if (node.has_survivor()) joiners.push_back({node.members[node.first_live], clusters.find(number), false});
    for (std::size_t i = node.stored; i < node.members.size(); ++i) {
      if (is_live(node.members[i])) joiners.push_back({node.members[i], clusters.find(number), true});
    }
  }
  return joiners;
}

}  // namespace nearjoin::storage
