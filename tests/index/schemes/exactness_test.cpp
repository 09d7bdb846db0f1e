#include <gtest/gtest.h>

#include <set>

#include "index/join/self_join.h"
#include "index/search/index.h"
#include "tests/support/hamming_scenarios.h"

namespace nearjoin {
namespace {

using enum Algorithm;

// Distinct values, and the distance of every pair by brute force. A value's ref is its position.
class Truth {
 public:
  Truth(const std::set<std::string>& values, DistanceFunction distance)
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

testing::AssertionResult joins_exactly(const Settings& settings, const Truth& truth) {
  std::vector<Hit> pairs;
  self_join(settings, truth.values(), kNeverInterrupt, [&](std::span<const Hit> hits) {
    for (const Hit& hit : hits) {
      const auto ref = static_cast<std::uint32_t>(hit.ref);
      pairs.push_back({std::min(ref, hit.query), hit.distance, std::max(ref, hit.query)});
    }
  });
  return truth.agrees(pairs, settings.threshold, [](std::size_t query, Ref ref) { return ref < query; });
}

// Filled in two steps, as a collection's is.
Index index_of(const Settings& settings, const Truth& truth) {
  Values sample;
  for (const std::string_view value : truth.values()) sample.push_back(value);
  Index index = Index::of(make_scheme(settings, choose_plan(settings, {Use::stored, truth.size(), sample})));
  index.apply({}, truth.postings(0, truth.size() / 2), Novelty::all_new);
  index.apply({}, truth.postings(truth.size() / 2, truth.size()), Novelty::all_new);
  return index;
}

struct Search {
  Distance threshold;
  std::uint64_t claimed_size = 0;
  std::uint32_t query_step = 1;  // every so many values is a query
  Ref first_held = 0;            // the index holds the values from this one on
};

testing::AssertionResult finds_exactly(const Index& index, const Truth& truth, const Search& search) {
  std::vector<std::string_view> queries;
  for (std::size_t i = 0; i < truth.size(); i += search.query_step) queries.push_back(truth.values()[i]);
  std::vector<Hit> found;
  index.search({queries, search.threshold, search.claimed_size}, {},
               [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
                 for (const Hit& hit : hits)
                   found.push_back({hit.ref, hit.distance, hit.query * search.query_step});
               });
  return truth.agrees(found, search.threshold, [&](std::size_t query, Ref ref) {
    return query % search.query_step == 0 && ref >= search.first_held;
  });
}

void for_each_small_case(Algorithm algorithm,
                         const std::function<void(const Settings&, const Truth&)>& check) {
  for (unsigned bits = 1; bits <= 8; ++bits) {
    std::set<std::string> strings;
    for (unsigned code = 0; code < 1U << bits; ++code)
      strings.insert(static_cast<char>(code) + std::string(7, '\0'));
    const Truth truth(strings, plain_hamming_distance);
    for (unsigned radius = 0; radius <= bits + 1 && !testing::Test::HasFailure(); ++radius) {
      SCOPED_TRACE(fmt::format("{} bits, radius {}", bits, radius));
      check({.threshold = {radius}, .bits = bits, .algorithm = algorithm}, truth);
    }
  }
}

class AllShortStrings : public testing::TestWithParam<Algorithm> {};

TEST_P(AllShortStrings, AJoinGivesEachPairOnce) {
  for_each_small_case(GetParam(), [](Settings settings, const Truth& truth) {
    EXPECT_TRUE(joins_exactly(settings, truth));
    if (settings.algorithm != naive) return;
    settings.reducers = 10;
    EXPECT_TRUE(joins_exactly(settings, truth)) << "with 10 reducers";
  });
}

TEST_P(AllShortStrings, AnIndexGivesEachMatchOnceAtAnyRadius) {
  // An index that knew how small it is would scan, and leave its keys untested.
  constexpr std::uint64_t kClaimedSize = 1 << 30;
  for_each_small_case(GetParam(), [](const Settings& settings, const Truth& truth) {
    const Index index = index_of(settings, truth);
    for (unsigned radius = 0; radius <= settings.bits + 1; ++radius) {
      // Under ball2 a pair meets at up to 256 keys, so the largest cases get only some queries at other
      // radii.
      const bool is_slow =
          settings.algorithm == ball2 && settings.bits > 6 && radius != settings.threshold.numerator;
      ASSERT_TRUE(finds_exactly(index, truth, {{radius}, kClaimedSize, is_slow ? 51U : 1U}));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Hamming, AllShortStrings,
                         testing::Values(automatic, naive, ball1, ball2, splitting, anchors, multi_index),
                         [](const auto& test) { return std::string(name_of(test.param)); });

class WideValues : public testing::TestWithParam<Scenario> {};

TEST_P(WideValues, AJoinAndAnIndexAgreeWithBruteForce) {
  const Scenario& scenario = GetParam();
  Dice dice(scenario.settings.bits);
  ValueSource source(scenario, dice);
  std::set<std::string> values;
  while (values.size() < scenario.rows) values.insert(source.next());
  values.erase("");
  const Truth truth(values, scenario.distance);
  const Distance own = scenario.settings.threshold;

  EXPECT_TRUE(joins_exactly(scenario.settings, truth));
  Index index = index_of(scenario.settings, truth);
  for (const Distance threshold : {Distance{}, scenario.tighter, own, scenario.looser, scenario.loosest}) {
    EXPECT_TRUE(finds_exactly(index, truth, {threshold, truth.size(), threshold == own ? 1U : 17U}));
  }
  const Ref erased = truth.size() / 3;
  index.apply(truth.postings(0, erased), {}, Novelty::unknown);
  EXPECT_TRUE(finds_exactly(index, truth, {own, truth.size() - erased, 5, erased})) << "after erasing";
}

std::vector<Scenario> wide_scenarios() {
  std::vector<Scenario> scenarios;
  const auto add = [&](unsigned bits, unsigned radius, Algorithm algorithm, std::size_t rows) {
    for (const Spread spread : {Spread::uniform, Spread::clustered, Spread::biased}) {
      scenarios.push_back(hamming_scenario(bits, radius, algorithm, spread, rows));
    }
  };
  for (const Algorithm algorithm : {automatic, naive, splitting, anchors, multi_index}) {
    add(64, 3, algorithm, 300);
    add(64, 8, algorithm, 300);
    add(100, 7, algorithm, 300);
    add(256, 31, algorithm, 300);
  }
  for (const Algorithm algorithm : {ball1, ball2}) {
    add(64, 3, algorithm, 30);
    add(100, 2, algorithm, 60);
    add(256, 2, algorithm, 60);
  }
  return scenarios;
}

INSTANTIATE_TEST_SUITE_P(Hamming, WideValues, testing::ValuesIn(wide_scenarios()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nearjoin
