#include "index/search/neighbours.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <numeric>

#include "index/join/self_join.h"
#include "index/parallel.h"

namespace nearjoin {
namespace {

constexpr std::size_t kLeastSlice = 8;
constexpr std::size_t kLeastFurtherSlice = 128;
constexpr std::size_t kSharesPages = 1024;  // queries

// Between batches, other writers get their turn and a client that has left is noticed. But a batch that reads
// a cold index takes about as long whatever its size, so a long one is cut only at the second mark, and grows
// while that pays.
constexpr std::chrono::duration<double> kLongBatch{1.5};
constexpr std::chrono::duration<double> kTooLongBatch{60};
constexpr double kPays = 0.85;  // of the time for each item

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

void HitPool::count(std::size_t hits) {
  if ((size_ += hits) > most_) throw TooManyHits{};
}

HitSink HitPool::sink(std::size_t first_query) {
  return [this, first_query](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
    count(hits.size());
    std::vector<Hit> part(hits.begin(), hits.end());
    for (Hit& hit : part) hit.query += first_query;
    const std::scoped_lock lock(mutex_);
    parts_.push_back(std::move(part));
  };
}

void HitPool::add_search(const Index& index, const LookupSpec& spec, Reading reading) {
  if (spec.indexed == 0) return;
  // Threads that shared out the queries would each read the same pages, so on disk they share out the tables.
  if (spec.queries.size() >= kSharesPages && index.tables.size() > 1 &&
      !std::all_of(index.tables.begin(), index.tables.end(), std::mem_fn(&Table::is_all_replicated))) {
    return parallel_for(index.tables.size(), [&](std::size_t number) {
      const std::unique_ptr<Lookup> lookup = index.scheme->prepare(spec);
      std::vector<Distance> limits(spec.queries.size(), spec.threshold);
      search_table(*lookup, lookup->open(number), index.tables[number], reading, limits, sink(0), {});
    });
  }
  for_each_slice(spec.queries.size(), [&](std::size_t begin, std::size_t end) {
    LookupSpec slice = spec;
    slice.queries = spec.queries.subspan(begin, end - begin);
    index.search(slice, reading, sink(begin));
  });
}

void HitPool::add_self_join(const Settings& settings, ValueSpan values, Ref first_ref) {
  Settings any_algorithm = settings;
  any_algorithm.algorithm = Algorithm::automatic;
  any_algorithm.reducers = 1;
  std::vector<Hit>& part = parts_.emplace_back();
  self_join(
      any_algorithm, values, [] {},
      [&](std::span<const Hit> pairs) {
        count(2 * pairs.size());
        for (const Hit& pair : pairs) {
          part.push_back({first_ref + pair.ref, pair.distance, pair.query});
          part.push_back({first_ref + pair.query, pair.distance, static_cast<std::uint32_t>(pair.ref)});
        }
      });
}

void PacedBatches::adapt(std::size_t size, Done done, std::chrono::duration<double> took) {
  const double item_seconds = took.count() / static_cast<double>(size);
  if (done.items < size) {
    size_ = done.items;
  } else if (done.hits > most_hits_ / 4 * 3 || took > kTooLongBatch) {
    size_ = size - size / 4;
  } else if (size == size_ && done.hits < most_hits_ / 3 &&
             (took < kLongBatch || item_seconds_before_growing_ == 0 ||
              item_seconds < kPays * item_seconds_before_growing_)) {
    size_ *= done.hits < most_hits_ / 32 && took < kLongBatch / 4 ? 4 : 2;
    item_seconds_before_growing_ = item_seconds;
  }
}

std::size_t PacedBatches::advance(std::size_t begin, std::size_t end, const Step& step) {
  while (true) {
    const std::size_t size = std::min(size_, end - begin);
    try {
      const auto started = std::chrono::steady_clock::now();
      const Done done =
          step(begin, begin + size, size == 1 ? std::numeric_limits<std::size_t>::max() : most_hits_);
      adapt(size, done, std::chrono::steady_clock::now() - started);
      return begin + done.items;
    } catch (const TooManyHits&) {
      size_ = std::max<std::size_t>(size / 4, 1);
    }
  }
}

void for_each_slice(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body,
                    unsigned most_for_a_thread) {
  const std::size_t threads = std::clamp<std::size_t>(count / kLeastSlice, 1, thread_count());
  const std::size_t slices =
      threads == 1
          ? 1
          : threads * std::clamp<std::size_t>(count / threads / kLeastFurtherSlice, 1, most_for_a_thread);
  parallel_for(slices,
               [&](std::size_t slice) { body(count * slice / slices, count * (slice + 1) / slices); });
}

}  // namespace nearjoin
