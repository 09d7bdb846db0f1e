// Dedup keeps a row unless it matches an earlier row that was kept. So the verdicts depend on each other, and
// must be given in order, while the searching should be done in bulk and on all threads.
//
// It goes a batch at a time. The batch's distinct values are first looked up in the index of kept rows, and
// joined with each other. One pass over the rows then gives the verdicts from those hits alone: a hit within
// the batch counts only if its value has been kept by then. Last, the kept values enter the index.
//
// If the index fills its memory, the rows that are left go to a backlog. They all stream past the index, and
// each notes its best match there. The index is then emptied, and the verdicts go on until it is full again.

#include "base/distinct.h"
#include "index/join/backlog.h"
#include "index/join/block_index.h"
#include "index/join/self_join.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kFirstBatch = 1 << 14;

// Kept rows are numbered from 1, so that zero bytes are no match.
struct KeptMatch {
  Distance distance;
  std::uint64_t number = 0;

  // The nearest wins, then the oldest.
  void consider(KeptMatch other) {
    if (other.number != 0 &&
        (number == 0 || std::tie(other.distance, other.number) < std::tie(distance, number)))
      *this = other;
  }
};

class Deduplicator {
 public:
  Deduplicator(const OneShot& join, const formats::RowSet& rows, const VerdictSink& sink)
      : join_(join), rows_(rows), sink_(sink), shares_(join.memory, rows), index_(join, rows, rows.count) {}

  void run() {
    Backlog backlog(shares_);
    rows_.read(shares_.batch_rows, [&](const formats::Rows& batch) {
      join_.context.check();
      for (std::size_t row = judge_until_full(batch); row < batch.size(); ++row) backlog.add(batch, row);
    });
    const std::uint64_t before_backlog = judged_;
    while (judged_ - before_backlog < backlog.size()) {
      if (index_.is_full()) retire_index(backlog, before_backlog);
      judge_until_full(backlog.rows_from(judged_ - before_backlog));
    }
  }

 private:
  // Returns how many of the rows it has judged.
  std::size_t judge_until_full(const formats::Rows& rows) {
    std::size_t at = 0;
    while (at < rows.size() && !index_.is_full()) {
      join_.context.check();
      join_.context.report(static_cast<double>(judged_) / static_cast<double>(rows_.count));
      at = pace_.advance(at, rows.size(), std::bind_front(&Deduplicator::judge, this, std::cref(rows)));
    }
    return at;
  }

  PacedBatches::Done judge(const formats::Rows& rows, std::size_t begin, std::size_t end,
                           std::size_t most_hits) {
    end = begin + index_.batch_limit(end - begin, [&](std::size_t i) { return rows.values[begin + i]; });
    Distinct values(end - begin, join_.settings.metric->is_solitary);
    std::vector<std::uint32_t> value_of(end - begin);
    for (std::size_t row = begin; row < end; ++row) {
      if (!rows.values[row].empty()) value_of[row - begin] = values.number(rows.values[row]);
    }

    // Refs below `first_local` are kept rows of earlier batches; the others are this batch's values.
    const Ref first_local = index_.size();
    HitPool pool(most_hits);
    index_.search(values.strings(), pool);
    add_self_join(join_.settings, values.strings(), first_local, pool, shares_.sorting);
    HitLists hits = pool.lists(values.size());

    std::vector<std::uint64_t> kept_as(values.size());
    std::vector<std::string_view> added;
    for (std::size_t row = begin; row < end; ++row, ++judged_) {
      if (rows.values[row].empty()) {
        sink_(rows, row, std::nullopt);
        continue;
      }
      const std::uint32_t value = value_of[row - begin];
      KeptMatch best{{}, kept_as[value]};
      if (first_indexed_ > 1) best.consider(retired_matches_[judged_]);
      for (const Hit& hit : hits.of(value)) {
        best.consider({hit.distance,
                       hit.ref < first_local ? first_indexed_ + hit.ref : kept_as[hit.ref - first_local]});
      }
      if (best.number != 0) {
        sink_(rows, row, Duplicate{kept_ids_[best.number - 1], best.distance});
        continue;
      }
      kept_ids_.push_back(rows.ids[row]);
      kept_as[value] = kept_ids_.size();
      added.push_back(rows.values[row]);
      sink_(rows, row, std::nullopt);
    }
    index_.add(added);
    return {end - begin, pool.size()};
  }

  void retire_index(Backlog& backlog, std::uint64_t before_backlog) {
    for (std::uint64_t next = judged_; next - before_backlog < backlog.size();) {
      std::vector<std::string_view> queries;
      std::vector<std::uint64_t> askers;
      for (const std::string_view value : backlog.values_from(next - before_backlog)) {
        const std::uint64_t row = next++;
        if (value.empty()) continue;
        queries.push_back(value);
        askers.push_back(row);
      }
      index_.for_each_hit(queries, [&](const Hit& hit) {
        KeptMatch best = retired_matches_[askers[hit.query]];
        best.consider({hit.distance, first_indexed_ + hit.ref});
        retired_matches_.set(askers[hit.query], best);
      });
    }
    first_indexed_ += index_.size();
    index_.clear();
  }

  const OneShot& join_;
  const formats::RowSet& rows_;
  const VerdictSink& sink_;
  MemoryShares shares_;
  PacedBatches pace_{kFirstBatch, shares_.hits};
  std::uint64_t judged_ = 0;  // rows

  SpilledStrings kept_ids_{shares_.results};
  BlockIndex index_;
  std::uint64_t first_indexed_ = 1;                             // the number of the kept row whose ref is 0
  SpilledArray<KeptMatch> retired_matches_{2 * shares_.cache};  // for each row, its best before that one
};

}  // namespace

void OneShot::dedup(const formats::RowSet& rows, const VerdictSink& sink) const {
  refuse_if_hopeless(settings, {Use::stored, rows.count, rows.sample});
  Deduplicator(*this, rows, sink).run();
}

}  // namespace nearjoin::index
