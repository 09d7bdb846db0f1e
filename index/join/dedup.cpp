// Dedup keeps a row unless it matches an earlier row that was kept. So the verdicts depend on each other, and
// must be given in order, while the searching should be done in bulk and on all threads.
//
// It goes a batch at a time. The batch's distinct values are first looked up in the index of kept rows, and
// joined with each other. One pass over the rows then gives the verdicts from those hits alone: a hit within
// the batch counts only if its value has been kept by then. Last, the kept values enter the index.

#include "base/distinct.h"
#include "index/join/one_shot.h"
#include "index/join/self_join.h"
#include "index/schemes/planner.h"
#include "index/search/hit_pool.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kBatchRows = 1 << 17;
constexpr Ref kNotKept = kMaxRef;

class Deduplicator {
 public:
  Deduplicator(const Settings& settings, const formats::RowSet& rows, const VerdictSink& sink)
      : settings_(settings),
        sink_(sink),
        kept_(
            Index::of(make_scheme(settings, choose_plan(settings, {Use::stored, rows.count, rows.sample})))) {
  }

  PacedBatches::Done judge(const formats::Rows& rows, std::size_t begin, std::size_t end,
                           std::size_t most_hits) {
    end = begin + kept_.batch_limit(end - begin, [&](std::size_t i) { return rows.values[begin + i]; });
    Distinct values(end - begin);
    std::vector<std::uint32_t> value_of(end - begin);
    for (std::size_t row = begin; row < end; ++row) {
      if (!rows.values[row].empty()) value_of[row - begin] = values.number(rows.values[row]);
    }

    // Refs below `first_local` are kept rows of earlier batches; the others are this batch's values.
    const Ref first_local = kept_ids_.size();
    HitPool pool(most_hits);
    pool.add_search(kept_, {values.strings(), settings_.threshold, first_local, {}, store_of(kept_values_)},
                    {});
    add_self_join(settings_, values.strings(), first_local, pool);
    HitLists hits = pool.lists(values.size());

    std::vector<Ref> kept_as(values.size(), kNotKept);
    Postings added;
    for (std::size_t row = begin; row < end; ++row) {
      if (rows.values[row].empty()) {
        sink_(rows, row, std::nullopt);
        continue;
      }
      const std::uint32_t value = value_of[row - begin];
      std::pair<Distance, Ref> best({}, kept_as[value]);
      for (const Hit& hit : hits.of(value)) {
        const std::pair match(hit.distance, hit.ref < first_local ? hit.ref : kept_as[hit.ref - first_local]);
        if (match.second != kNotKept && (best.second == kNotKept || match < best)) best = match;
      }
      if (best.second != kNotKept) {
        sink_(rows, row, Duplicate{kept_ids_[best.second], best.first});
        continue;
      }
      kept_as[value] = kept_ids_.size();
      added.add(rows.values[row], kept_ids_.size());
      kept_ids_.push_back(rows.ids[row]);
      if (!settings_.metric->has_codes()) kept_values_.push_back(rows.values[row]);
      sink_(rows, row, std::nullopt);
    }
    kept_.apply({}, added, InsertMode::all_new);
    return {end - begin, pool.size()};
  }

 private:
  const Settings& settings_;
  const VerdictSink& sink_;
  Index kept_;
  Strings kept_ids_;
  Values kept_values_;  // unless the index holds them
};

}  // namespace

void dedup_in_memory(const Settings& settings, const formats::RowSet& rows, const QueryContext& context,
                     const VerdictSink& sink) {
  refuse_if_hopeless(settings, {Use::stored, rows.count, rows.sample});
  Deduplicator deduplicator(settings, rows, sink);
  PacedBatches batches(kBatchRows / 8, kMostHitsOfAJoin);
  std::uint64_t before = 0;
  rows.read(kBatchRows, [&](const formats::Rows& batch) {
    batches.run(batch.size(), [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
      context.check();
      context.report(static_cast<double>(before + begin) / static_cast<double>(rows.count));
      return deduplicator.judge(batch, begin, end, most_hits);
    });
    before += batch.size();
  });
}

std::uint64_t memory_to_dedup(const Settings& settings, const formats::RowSet& rows) {
  constexpr std::uint64_t kBatchRowBytes = 400;
  refuse_if_hopeless(settings, {Use::stored, rows.count, rows.sample});
  const auto scheme = make_scheme(settings, choose_plan(settings, {Use::stored, rows.count, rows.sample}));
  double sampled = 0;
  for (const std::string_view value : rows.sample.views()) sampled += scheme->count_entries(value);
  const auto entries =
      static_cast<std::size_t>(sampled * static_cast<double>(rows.count) /
                               static_cast<double>(std::max<std::size_t>(rows.sample.size(), 1)));
  // Tables are copied as they grow.
  std::uint64_t bytes = 2 * rows.bytes + std::min<std::uint64_t>(rows.count, kBatchRows) * kBatchRowBytes +
                        std::min<std::uint64_t>(rows.count * rows.count, kMostHitsOfAJoin) * 2 * sizeof(Hit);
  for (const TableShape shape : scheme->tables()) bytes += 2 * Block::bytes_for(entries, shape, 0);
  return bytes;
}

}  // namespace nearjoin::index
