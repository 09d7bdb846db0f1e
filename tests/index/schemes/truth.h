#pragma once

#include <gtest/gtest.h>

#include <set>

#include "index/join/self_join.h"
#include "index/schemes/planner.h"
#include "index/search/index.h"
#include "tests/support/scenario.h"

namespace nearjoin::index {

// Distinct values, and the distance of every pair by brute force. A value's ref is its position.
class Truth {
 public:
  Truth(const std::set<std::string>& values, const DistanceFunction& distance)
      : values_(values.begin(), values.end()) {
    for (const std::string_view a : values_) {
      for (const std::string_view b : values_) distances_.push_back(distance(a, b));
    }
  }

  ValueSpan values() const { return values_; }
  std::size_t size() const { return values_.size(); }

  Postings postings(Ref begin, Ref end) const {
    Postings postings;
    for (Ref ref = begin; ref < end; ++ref) postings.add(values_[ref], ref);
    return postings;
  }

  // Whether the hits are the eligible (query, ref) within the threshold, each once and with its distance.
  template <typename Eligible>
  testing::AssertionResult agrees(const std::vector<Hit>& hits, Distance threshold,
                                  Eligible is_eligible) const {
    std::vector<unsigned> times(distances_.size());
    for (const Hit& hit : hits) {
      const std::size_t pair = hit.query * size() + hit.ref;
      if (hit.query >= size() || hit.ref >= size() || hit.distance != distances_[pair]) {
        return testing::AssertionFailure()
               << hit.query << " and " << hit.ref << " are not " << hit.distance.numerator << " apart";
      }
      ++times[pair];
    }
    for (std::size_t query = 0, pair = 0; query < size(); ++query) {
      for (Ref ref = 0; ref < size(); ++ref, ++pair) {
        if (times[pair] == (is_eligible(query, ref) && distances_[pair] <= threshold ? 1U : 0U)) continue;
        return testing::AssertionFailure()
               << query << " and " << ref << ", " << distances_[pair].numerator << " apart, came "
               << times[pair] << " times at the threshold " << threshold.numerator;
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  std::vector<std::string_view> values_;
  std::vector<Distance> distances_;
};

// Each with its smaller position as the ref.
inline void add_pairs(std::span<const Hit> hits, std::vector<Hit>& pairs) {
  for (const Hit& hit : hits) {
    const auto ref = static_cast<std::uint32_t>(hit.ref);
    pairs.push_back({std::min(ref, hit.query), hit.distance, std::max(ref, hit.query)});
  }
}

inline testing::AssertionResult are_the_join(const std::vector<Hit>& pairs, Distance threshold,
                                             const Truth& truth) {
  return truth.agrees(pairs, threshold, [](std::size_t query, Ref ref) { return ref < query; });
}

inline testing::AssertionResult joins_exactly(const Settings& settings, const Truth& truth) {
  std::vector<Hit> pairs;
  self_join(settings, truth.values(), {}, [&](std::span<const Hit> hits) { add_pairs(hits, pairs); });
  return are_the_join(pairs, settings.threshold, truth);
}

// Filled in two steps, as a collection's is.
inline Index index_of(const Settings& settings, const Truth& truth) {
  Values sample;
  for (const std::string_view value : truth.values()) sample.push_back(value);
  Index index = Index::of(make_scheme(settings, choose_plan(settings, {Use::stored, truth.size(), sample})));
  index.apply({}, truth.postings(0, truth.size() / 2), InsertMode::all_new);
  index.apply({}, truth.postings(truth.size() / 2, truth.size()), InsertMode::all_new);
  return index;
}

struct Search {
  Distance threshold;
  std::uint64_t claimed_size = 0;
  std::uint32_t query_step = 1;  // every so many values is a query
  Ref first_held = 0;            // the index holds the values from this one on
};

inline testing::AssertionResult finds_exactly(const Index& index, const Truth& truth, const Search& search) {
  std::vector<std::string_view> queries;
  for (std::size_t i = 0; i < truth.size(); i += search.query_step) queries.push_back(truth.values()[i]);
  const ValueSpan values = truth.values();
  std::vector<Hit> found;
  index.search({queries, search.threshold, search.claimed_size, {}, store_of(values)}, {},
               [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
                 for (const Hit& hit : hits)
                   found.push_back({hit.ref, hit.distance, hit.query * search.query_step});
               });
  return truth.agrees(found, search.threshold, [&](std::size_t query, Ref ref) {
    return query % search.query_step == 0 && ref >= search.first_held;
  });
}

// An index that knew how small it is would scan, and leave its keys untested.
inline constexpr std::uint64_t kClaimedSize = 1 << 30;

}  // namespace nearjoin::index
