// A search goes through its queries in batches, each cut into slices for the threads. The index gives hits on
// distinct values. Nearest expands those into records and keeps the best of each query, and Answers fetches
// the records that are to be reported.

#include <algorithm>
#include <chrono>
#include <mutex>

#include "base/parallel.h"
#include "index/search/hit_pool.h"
#include "storage/read/match_reader.h"
#include "storage/read/snapshot.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kValuesExpandedAtOnce = 4096;
constexpr std::size_t kFirstBatch = 64;
constexpr std::size_t kLargestBatch = 1 << 14;
constexpr index::Distance kAnyDistance{~std::uint32_t{0}};

// What is wanted of each query.
struct SearchParams {
  index::Distance threshold;
  std::uint64_t kept = 0;
  bool counts_all = true;  // otherwise the search may narrow once it has enough
  Seq except = kNoSeq;
};

// Counts the records that some queries match and keeps the best, in memory that does not grow with the
// others.
class Nearest {
 public:
  Nearest(const Version& version, const SearchParams& params, index::ValueSpan queries,
          const QueryContext& context, std::span<index::SearchStats> stats)
      : totals(queries.size()), version_(version), params_(params), context_(context) {
    version.search(
        queries, params.threshold, context,
        [&](std::span<const index::Hit> hits, std::span<index::Distance> limits) {
          unexpanded_.insert(unexpanded_.end(), hits.begin(), hits.end());
          if (unexpanded_.size() >= kValuesExpandedAtOnce) expand(limits);
        },
        stats);
    expand({});
    cut({});
  }

  std::vector<index::Hit> best;  // by query, then nearest and oldest first
  std::vector<std::uint64_t> totals;

 private:
  void expand(std::span<index::Distance> limits) {
    ValueMembers of_values(version_, context_);
    of_values.load(unexpanded_);
    for (const index::Hit& hit : unexpanded_) {
      const Seq value_id(hit.ref);
      const std::span<const Seq> members = of_values.of(value_id);
      const bool has_except =
          params_.except != kNoSeq && std::binary_search(members.begin(), members.end(), params_.except);
      totals[hit.query] += members.size() - (has_except ? 1 : 0);
      if (!worst_.empty() && hit.distance > worst_[hit.query]) continue;
      std::uint64_t taken = 0;
      for (auto member = members.begin(); member != members.end() && taken < params_.kept; ++member) {
        if (*member == params_.except) continue;
        best.push_back({*member, hit.distance, hit.query});
        ++taken;
      }
      if (best.size() >= next_cut_) cut(limits);
    }
    unexpanded_.clear();
  }

  void cut(std::span<index::Distance> limits) {
    index::HitLists lists(totals.size(), {&best, 1});
    best.clear();
    worst_.resize(totals.size(), kAnyDistance);
    for (std::size_t query = 0; query < totals.size(); ++query) {
      const std::span<index::Hit> hits = lists.of(query);
      if (hits.empty()) continue;
      const std::span<index::Hit> kept = hits.first(std::min<std::uint64_t>(hits.size(), params_.kept));
      if (hits.size() > 1) {
        std::nth_element(hits.begin(), kept.end(), hits.end(), index::kNearerThenOlder);
        std::ranges::sort(kept, index::kNearerThenOlder);
      }
      for (const index::Hit& hit : kept) best.push_back(hit);
      if (hits.size() < params_.kept) continue;
      worst_[query] = best.back().distance;
      if (!params_.counts_all && !limits.empty()) limits[query] = worst_[query];
    }
    if (best.size() > context_.most_hits) throw index::TooManyHits{};
    next_cut_ = 2 * best.size() + totals.size() + kValuesExpandedAtOnce;
  }

  const Version& version_;
  const SearchParams& params_;
  const QueryContext& context_;
  std::vector<index::Hit> unexpanded_;  // not yet expanded into records
  std::vector<index::Distance> worst_;  // that is still worth keeping
  std::size_t next_cut_ = totals.size() + kValuesExpandedAtOnce;
};

// The answers to a batch of queries.
class Answers {
 public:
  Answers(std::size_t count, bool explain, QueryContext context, unsigned slices)
      : context_(std::move(context)),
        slices_(slices),
        lists_(count),
        totals_(count),
        stats_(explain ? count : 0) {}

  // Answers the chosen queries, anew if they have been before.
  void find(const Version& version, const SearchParams& params, index::ValueSpan queries,
            std::span<const std::size_t> chosen) {
    std::mutex mutex;
    const auto find_slice = [&](std::size_t begin, std::size_t end) {
      std::vector<std::string_view> values(end - begin);
      std::vector<index::SearchStats> stats(stats_.empty() ? 0 : values.size());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = queries[chosen[begin + i]];
      for (std::size_t i = 0; i < stats.size(); ++i) stats[i] = stats_[chosen[begin + i]];
      Nearest nearest(version, params, values, context_, stats);

      const index::Hit* next = nearest.best.data();
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t query = chosen[begin + i];
        totals_[query] = nearest.totals[i];
        lists_[query] = {next, std::min(nearest.totals[i], params.kept)};
        next += lists_[query].size();
        if (!stats.empty()) stats_[query] = stats[i];
      }
      const std::scoped_lock lock(mutex);
      held_.push_back(std::move(nearest.best));
      if (hits() > context_.most_hits) throw index::TooManyHits{};
    };
    for_each_slice(chosen.size(), find_slice, slices_);
  }

  std::size_t size() const { return totals_.size(); }
  std::uint64_t total(std::size_t query) const { return totals_[query]; }

  std::size_t hits() const {
    std::size_t count = 0;
    for (const std::vector<index::Hit>& slice : held_) count += slice.size();
    return count;
  }

  void report(const Version& version, const SearchOptions& options, std::size_t first,
              const AnswerSink& sink) {
    std::vector<index::Hit> hits;
    hits.reserve(this->hits());
    for (std::span<const index::Hit>& list : lists_) {
      list = list.first(std::min<std::uint64_t>(list.size(), options.limit));
      for (const index::Hit& hit : list) hits.push_back(hit);
    }

    MatchReader reader(version, hits, options.ids_only ? Detail::id : Detail::whole, context_);
    for (std::size_t query = 0; query < lists_.size(); ++query) {
      const std::uint64_t total = std::min(totals_[query], options.nearest.value_or(totals_[query]));
      sink(first + query, reader.next_answer(lists_[query].size(), total),
           stats_.empty() ? index::SearchStats{} : stats_[query]);
    }
  }

 private:
  QueryContext context_;
  unsigned slices_;  // for each thread
  std::vector<std::span<const index::Hit>> lists_;
  std::vector<std::uint64_t> totals_;
  std::vector<index::SearchStats> stats_;
  std::vector<std::vector<index::Hit>> held_;
};

// The k nearest are looked for within the indexed threshold first, and further only if that has too few.
Answers find_answers(const Version& version, index::ValueSpan queries, const SearchOptions& options,
                     Seq except, const QueryContext& context, unsigned slices = 1) {
  std::vector<std::size_t> chosen;
  chosen.reserve(queries.size());
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (!queries[i].empty()) chosen.push_back(i);
  }
  const index::Distance indexed = version.settings().threshold;
  Answers answers(queries.size(), options.explain, context, slices);
  if (!options.nearest) {
    answers.find(version, {options.threshold.value_or(indexed), options.limit, true, except}, queries,
                 chosen);
    return answers;
  }
  const index::Distance furthest = options.threshold.value_or(kAnyDistance);
  SearchParams params{std::min(furthest, indexed), *options.nearest, false, except};
  answers.find(version, params, queries, chosen);
  if (furthest > indexed) {
    std::erase_if(chosen, [&](std::size_t query) { return answers.total(query) >= params.kept; });
    params.threshold = furthest;
    answers.find(version, params, queries, chosen);
  }
  return answers;
}

template <typename Work>
double seconds_for_each(std::size_t count, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(count);
}

}  // namespace

void Snapshot::search(const Values& queries, const SearchOptions& options, const AnswerSink& sink,
                      const QueryContext& context) const {
  const MemoryLease lease = MemoryLease::for_rows(version_->budget->work, queries.size());
  const QueryContext reading = context.with(cache_policy_for(queries.size(), CachePolicy::many_lookups));
  index::PacedBatches pace(kFirstBatch, lease.most_hits() / 3);

  // One batch is reported while the next is searched. Where reporting takes a good part of the time, further
  // slices let its thread take less of the search; elsewhere they would only share fewer reads.
  std::optional<Answers> unreported;
  std::size_t first_unreported = 0;
  double reporting = 0;
  double finding = 0;
  const auto report = [&] {
    if (auto answers = std::exchange(unreported, std::nullopt))
      reporting = seconds_for_each(answers->size(),
                                   [&] { answers->report(*version_, options, first_unreported, sink); });
  };
  const auto step = [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
    std::optional<Answers> found;
    const unsigned slices = reporting > finding / 8 ? 4 : 1;
    const auto find = [&] {
      std::vector<std::string_view> batch(end - begin);
      for (std::size_t i = begin; i < end; ++i) batch[i - begin] = queries[i];
      finding = seconds_for_each(batch.size(), [&] {
        found = find_answers(*version_, batch, options, kNoSeq, reading.with_most_hits(most_hits), slices);
      });
    };
    unreported ? run_beside(report, find) : find();
    first_unreported = begin;
    return index::PacedBatches::Done{end - begin, unreported.emplace(std::move(*found)).hits()};
  };
  for (std::size_t at = 0; at < queries.size();) {
    if (at > 0) context.check();
    at = pace.advance(at, std::min(queries.size(), at + std::min(lease.batch_rows(), kLargestBatch)), step);
  }
  report();
}

void Snapshot::search_id(std::string_view id, const SearchOptions& options, const AnswerSink& sink) const {
  const FetchedRecords found = require_record(*version_, id);
  find_answers(*version_, {&found[0].record.value, 1}, options, found[0].seq, kLookup)
      .report(*version_, options, 0, sink);
}

}  // namespace nearjoin::storage
