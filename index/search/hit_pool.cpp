#include "index/search/hit_pool.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kSharesPages = 1024;  // queries

}  // namespace

HitLists::HitLists(std::size_t queries, std::span<const std::vector<Hit>> parts) : starts_(queries + 2) {
  for (const std::vector<Hit>& part : parts) {
    for (const Hit& hit : part) ++starts_[hit.query + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  hits_.resize(starts_.back());
  for (const std::vector<Hit>& part : parts) {
    for (const Hit& hit : part) hits_[starts_[hit.query + 1]++] = hit;
  }
}

void HitPool::add(std::vector<Hit> hits) {
  if ((size_ += hits.size()) > most_) throw TooManyHits{};
  const std::scoped_lock lock(mutex_);
  parts_.push_back(std::move(hits));
}

HitSink HitPool::sink(std::size_t first_query) {
  return [this, first_query](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
    std::vector<Hit> part(hits.begin(), hits.end());
    for (Hit& hit : part) hit.query += first_query;
    add(std::move(part));
  };
}

void HitPool::add_search(const Index& index, const LookupSpec& spec, const QueryContext& context) {
  if (spec.indexed == 0) return;
  // Threads that shared out the queries would each read the same pages, so on disk they share out the tables.
  if (spec.queries.size() >= kSharesPages && index.tables.size() > 1 &&
      !std::all_of(index.tables.begin(), index.tables.end(), std::mem_fn(&Table::is_all_replicated))) {
    return parallel_for(index.tables.size(), [&](std::size_t number) {
      const std::unique_ptr<Lookup> lookup = index.scheme->prepare(spec);
      std::vector<Distance> limits(spec.queries.size(), spec.threshold);
      search_table(*lookup, lookup->open(number), index.tables[number], context, limits, sink(0), {});
    });
  }
  for_each_slice(spec.queries.size(), [&](std::size_t begin, std::size_t end) {
    LookupSpec slice = spec;
    slice.queries = spec.queries.subspan(begin, end - begin);
    index.search(slice, context, sink(begin));
  });
}

}  // namespace nearjoin::index
