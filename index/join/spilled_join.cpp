// A block nested-loop join. The distinct values are indexed a block at a time, and those that may match them
// stream past from a file. An external sort then gives the answer the order that it has in memory.

#include "index/join/spilled_join.h"

#include <cmath>

#include "base/external_sorter.h"
#include "index/join/block_index.h"
#include "index/join/grouping.h"
#include "index/schemes/planner.h"

namespace nearjoin::index::spilled {
namespace {

using Row = SpilledRows::Row;
constexpr Row kNoRow = SpilledRows::kNoRow;

// Fills the block with the values from row `begin` on, and notes their rows. Returns where the next begins.
Row fill(BlockIndex& block, SpilledRows& rows, Row begin, std::vector<Row>& row_of) {
  block.clear();
  row_of.clear();
  while (begin < rows.size() && !block.is_full()) {
    const SpilledRows::Batch batch = rows.read(begin);
    const std::size_t taken = block.fill(batch.values);
    std::ranges::copy(std::span(batch.rows).first(taken), std::back_inserter(row_of));
    begin = taken < batch.rows.size() ? batch.rows[taken] : batch.end;
  }
  return begin;
}

// If both sides are the same object, a value meets only the newer ones.
void match(const OneShot& join, SpilledRows& left, SpilledRows& right, const MatchSink& sink) {
  const bool is_self_join = &left == &right;
  const auto share = [](Row part, Row whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  BlockIndex block(join, left.set(), left.distinct_values());
  std::vector<Row> row_of;
  for (Row begin = 0, end = 0; begin < left.size(); begin = end) {
    end = fill(block, left, begin, row_of);
    const Row first = is_self_join ? begin : 0;
    for (Row at = first; at < right.size();) {
      const SpilledRows::Batch batch = right.read(at);
      block.for_each_hit(batch.values, [&](const Hit& hit) {
        if (!is_self_join || row_of[hit.ref] < batch.rows[hit.query])
          sink(row_of[hit.ref], batch.rows[hit.query], hit.distance);
      });
      at = batch.end;
      join.context.report(std::lerp(share(begin, left.size()), share(end, left.size()),
                                    share(at - first, right.size() - first)));
    }
  }
}

// Turns pairs of values into the pairs of the rows that have them, in order of the right row, then the left.
class RowPairs {
 public:
  RowPairs(SpilledRows& left, SpilledRows& right, SideOf side_of, const MemoryShares& shares,
           const PairSink& sink)
      : left_(left),
        right_(right),
        side_of_(side_of),
        run_ends_(shares.cache),
        sorter_(shares.results),
        sink_(sink) {
    if (side_of != nullptr) find_run_ends();
  }

  void add(Row left_value, Row right_value, Distance distance) {
    for (Row row = right_value; row != kNoRow; row = right_.next_copy(row)) {
      if (is_pair(left_value, row)) sorter_.add({row, left_value, distance});
    }
  }

  // The sorter lists each value's first row alone. The later ones join in as their turn comes, so that a
  // value with many copies takes no more space than it has rows.
  void report() {
    sorter_.drain([&](const Pair& pair) {
      report_copies_before(pair);
      report(pair);
    });
    report_copies_before({kNoRow, kNoRow});
  }

 private:
  struct Pair {
    Row right;
    Row left;
    Distance distance;

    bool operator<(const Pair& other) const {
      return std::tie(right, left) < std::tie(other.right, other.left);
    }
    bool operator>(const Pair& other) const { return other < *this; }
  };

  bool is_pair(Row left, Row right) const { return &left_ == &right_ ? left < right : left != kNoRow; }

  void find_run_ends() {
    for (Row row = left_.size(); row-- > 0;) {
      stop_if_cancelled();
      const Row next = left_.next_copy(row);
      const std::string side(next == kNoRow ? "" : side_of_(left_.id(next)));
      run_ends_.set(row, next != kNoRow && side == side_of_(left_.id(row)) ? run_ends_[next] : next);
    }
  }

  void report_copies_before(const Pair& limit) {
    while (!copies_.empty() && copies_.top() < limit) {
      stop_if_cancelled();
      const Pair pair = copies_.top();
      copies_.pop();
      report(pair);
    }
  }

  void report(const Pair& pair) {
    if (std::exchange(named_, pair.right) != pair.right) right_id_ = right_.id(pair.right);
    const std::string_view left_id = left_.id(pair.left);
    const bool is_within_a_side = side_of_ != nullptr && side_of_(left_id) == side_of_(right_id_);
    if (!is_within_a_side) sink_(left_id, right_id_, pair.distance);
    const Row next = is_within_a_side ? run_ends_[pair.left] : left_.next_copy(pair.left);
    if (is_pair(next, pair.right)) copies_.push({pair.right, next, pair.distance});
  }

  SpilledRows& left_;
  SpilledRows& right_;
  SideOf side_of_;
  SpilledArray<Row> run_ends_;  // for each left row, its next copy that is on another side
  ExternalSorter<Pair> sorter_;
  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> copies_;
  const PairSink& sink_;
  Row named_ = kNoRow;  // whose id this is:
  std::string right_id_;
};

// Disjoint sets of rows, each named by its oldest.
class Components {
 public:
  explicit Components(std::uint64_t memory) : gaps_(memory) {}

  Row find(Row row) {
    Row root = row;
    for (Row gap = gaps_[root]; gap != 0; gap = gaps_[root]) root -= gap;
    while (row != root) {
      const Row parent = row - gaps_[row];
      if (parent != root) gaps_.set(row, row - root);
      row = parent;
    }
    return root;
  }

  void unite(Row a, Row b) {
    const auto [older, newer] = std::minmax({find(a), find(b)});
    if (older != newer) gaps_.set(newer, newer - older);
  }

 private:
  SpilledArray<Row> gaps_;  // from each row back to its parent
};

}  // namespace

void self_join(const OneShot& join, SpilledRows& rows, const MatchSink& sink) {
  refuse_if_hopeless(join.settings, {Use::one_shot, rows.distinct_values(), rows.set().sample});
  match(join, rows, rows, sink);
}

void pairs(const OneShot& join, const formats::RowSet& set, const PairSink& sink) {
  SpilledRows rows(join, set);
  RowPairs pairs(rows, rows, join.side_of, MemoryShares(join.memory, set), sink);
  std::uint64_t count = 0;
  self_join(join, rows, [&](Row older, Row newer, Distance distance) {
    pairs.add(older, newer, distance);
    pairs.add(newer, older, distance);
    if (++count % kPairsSortedAtOnce == 0) pairs.report();
  });
  for (Row row = 0; row < rows.size(); ++row) {
    if (rows.first_copy(row) == row) pairs.add(row, row, {});
  }
  pairs.report();
}

void groups(const OneShot& join, const formats::RowSet& set, const GroupSink& sink, Cohesion cohesion,
            std::uint64_t memory_for_pairs) {
  const MemoryShares shares(join.memory, set);
  SpilledRows rows(join, set);
  Components components(shares.results);
  Grouping grouping(cohesion, memory_for_pairs, std::bind_front(&Components::unite, &components));
  self_join(join, rows, std::bind_front(&Grouping::add_pair, &grouping));
  grouping.finish([&](Row value) {
    std::uint64_t copies = 0;
    for (Row row = value; row != kNoRow; row = rows.next_copy(row), ++copies) stop_if_cancelled();
    return copies;
  });

  struct Member {
    Row oldest;
    Row row;
    auto operator<=>(const Member&) const = default;
  };
  ExternalSorter<Member> members(shares.results);
  SpilledArray<std::uint64_t> others(shares.results);  // how many, by the oldest row
  for (Row row = 0; row < rows.size(); ++row) {
    const Row oldest = components.find(rows.first_copy(row));
    if (oldest == row) continue;
    members.add({oldest, row});
    others.set(oldest, others[oldest] + 1);
  }
  Row group = kNoRow;
  std::uint64_t position = 0;
  members.drain([&](const Member& member) {
    const std::uint64_t size = others[member.oldest] + 1;
    if (std::exchange(group, member.oldest) != member.oldest) sink(rows.id(group), position = 0, size);
    sink(rows.id(member.row), ++position, size);
  });
}

void cross(const OneShot& join, const formats::RowSet& left_set, const formats::RowSet& right_set,
           const PairSink& sink) {
  SpilledRows left(join, left_set);
  refuse_if_hopeless(join.settings, {Use::stored, left.distinct_values(), left_set.sample});
  SpilledRows right(join, right_set);
  RowPairs pairs(left, right, join.side_of, MemoryShares(join.memory, left_set), sink);
  match(join, left, right, std::bind_front(&RowPairs::add, &pairs));
  pairs.report();
}

}  // namespace nearjoin::index::spilled
