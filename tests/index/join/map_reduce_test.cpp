#include <numeric>

#include "index/join/map_reduce/steps.h"
#include "index/metrics/registry.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/rule_scenarios.h"
#include "tests/support/text_scenarios.h"
#include "tests/support/transcript.h"

namespace nearjoin::index {
namespace {

using Inputs = std::vector<std::vector<PlainRow>>;

constexpr std::size_t kPieceRows = 97;

struct Outcome {
  Job job;
  Transcript pairs;
  std::vector<std::uint64_t> rows_at;  // each reducer
};

// Does an engine's part. The job travels as JSON, and the parcels arrive out of order.
Outcome run_job(const Settings& settings, const Inputs& inputs, JobOptions options) {
  std::vector<std::pair<formats::RowSet, PieceStart>> pieces;
  std::string samples;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::span<const PlainRow> rows = inputs[input];
    options.rows += rows.size();
    for (std::size_t first = 0; first < rows.size(); first += kPieceRows) {
      const auto piece = rows.subspan(first, std::min(kPieceRows, rows.size() - first));
      pieces.emplace_back(row_set_of({piece.begin(), piece.end()}), PieceStart{first, input == 1});
      samples += sample_rows(settings, pieces.back().first, 1);
    }
  }
  options.across = inputs.size() == 2;
  Outcome outcome{job_from_json(job_to_json(plan_job(settings, samples, options)))};

  std::vector<std::string> shuffled(Routing(outcome.job).reducers());
  outcome.rows_at.resize(shuffled.size());
  for (const auto& [rows, start] : pieces) {
    map_rows(outcome.job, rows, start,
             [&](std::uint32_t reducer, std::uint32_t count, std::string_view parcel) {
               shuffled.at(reducer).insert(0, parcel);
               outcome.rows_at[reducer] += count;
             });
  }
  for (std::uint32_t reducer = 0; reducer < shuffled.size(); ++reducer)
    reduce_rows(outcome.job, reducer, shuffled[reducer], write_pairs(outcome.pairs));
  outcome.pairs = sorted(outcome.pairs);
  return outcome;
}

Transcript brute_force(const Scenario& scenario, const Inputs& inputs) {
  const auto id_of = [](const std::vector<PlainRow>& rows, std::size_t row) {
    return rows[row].id.empty() ? std::to_string(row + 1) : rows[row].id;
  };
  const std::vector<PlainRow>& first = inputs.front();
  const std::vector<PlainRow>& second = inputs.back();
  Transcript pairs;
  for (std::size_t a = 0; a < first.size(); ++a) {
    for (std::size_t b = inputs.size() == 1 ? a + 1 : 0; b < second.size(); ++b) {
      if (first[a].value.empty() || second[b].value.empty()) continue;
      const Distance distance = scenario.distance(first[a].value, second[b].value);
      if (distance <= scenario.settings.threshold)
        pairs.push_back(pair_text(id_of(first, a), id_of(second, b), distance));
    }
  }
  return sorted(pairs);
}

// Some rows have no id, some share one, and one value comes many times.
Inputs random_inputs(const Scenario& scenario, std::size_t inputs, std::size_t rows) {
  Dice dice(rows + inputs);
  ValueSource values(scenario, dice);
  const std::string common = scenario.fresh_value(dice);
  Inputs made(inputs);
  for (std::size_t row = 0; row < rows; ++row) {
    std::string value = values.next();
    if (dice.one_in(4)) value = dice.one_in(2) ? common : scenario.value_near(dice, common);
    made[dice.below(inputs)].push_back(
        {dice.one_in(2) ? "" : fmt::format("r{}", dice.below(rows)), value, ""});
  }
  return made;
}

std::vector<Scenario> scenarios() {
  std::vector<Scenario> all = hamming_scenarios();
  for (Scenario& scenario : text_scenarios()) all.push_back(std::move(scenario));
  for (Scenario& scenario : rule_scenarios()) all.push_back(std::move(scenario));
  all.push_back(edit_scenario(&kLevenshtein, 1, "ball1", kBases, 9, 100));
  all.push_back(edit_scenario(&kLevenshtein, 2, "ball2", kBases, 8, 100));
  all.push_back(set_scenario(30, "prefix", 60, 25, 200));
  all.push_back(set_scenario(40, "bitmap", 300, 60, 200));
  all.push_back(set_scenario(60, "naive", 100, 10, 100));
  for (Scenario& scenario : all) scenario.rows = std::min<std::size_t>(scenario.rows, 400);
  return all;
}

class MapReduce : public testing::TestWithParam<Scenario> {};

TEST_P(MapReduce, EachPairComesFromExactlyOneReducer) {
  for (const std::size_t count : {1, 2}) {
    for (const std::size_t rows : {std::size_t{0}, std::size_t{2}, GetParam().rows}) {
      const Inputs inputs = random_inputs(GetParam(), count, rows);
      const Transcript expected = brute_force(GetParam(), inputs);
      for (const std::uint32_t classes : {1, 7}) {
        SCOPED_TRACE(fmt::format("{} inputs, {} rows, {} classes", count, rows, classes));
        const Outcome outcome = run_job(GetParam().settings, inputs, {.least_classes = classes});
        EXPECT_TRUE(outcome.job.hot_keys.empty());
        EXPECT_TRUE(same(outcome.pairs, expected));
      }
    }
  }
}

TEST_P(MapReduce, HotKeysAreSplitAndLoseNothing) {
  for (const std::size_t count : {1, 2}) {
    SCOPED_TRACE(fmt::format("{} inputs", count));
    const Inputs inputs = random_inputs(GetParam(), count, GetParam().rows);
    const Outcome outcome = run_job(GetParam().settings, inputs, {.least_classes = 500, .hot_rows = 6});
    EXPECT_FALSE(outcome.job.hot_keys.empty());
    EXPECT_TRUE(same(outcome.pairs, brute_force(GetParam(), inputs)));
  }
}

INSTANTIATE_TEST_SUITE_P(All, MapReduce, testing::ValuesIn(scenarios()), testing::PrintToStringParamName());

std::string code_of(std::uint64_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

// Random hashes, the first of which share their top 16 bits.
Inputs hashes(std::size_t rows, std::size_t alike) {
  Dice dice(rows);
  Inputs made(1);
  for (std::size_t row = 0; row < rows; ++row)
    made[0].push_back({"", code_of(dice.word() >> (row < alike ? 16 : 0)), ""});
  return made;
}

const Settings kSplitting{.threshold = {3}, .algorithm = "splitting"};

TEST(MapReduceCost, TheShuffleIsWhatTheModelPredicts) {
  const Outcome outcome = run_job(kSplitting, hashes(5000, 0), {.least_classes = 1000});
  EXPECT_EQ(outcome.job.predicted_keys, 4 * 5000);
  const std::uint64_t shuffled = std::reduce(outcome.rows_at.begin(), outcome.rows_at.end());
  EXPECT_LE(shuffled, 4 * 5000);
  EXPECT_GE(shuffled, 4 * 4950);
}

TEST(MapReduceCost, NoReducerGetsAllOfAHotKey) {
  const Inputs inputs = hashes(6000, 5000);
  const Outcome whole = run_job(kSplitting, inputs, {.least_classes = 32});
  const Outcome split = run_job(kSplitting, inputs, {.least_classes = 32, .hot_rows = 100});
  EXPECT_GE(std::ranges::max(whole.rows_at), 5000);
  EXPECT_EQ(split.job.hot_keys.size(), 1);
  EXPECT_LE(std::ranges::max(split.rows_at), 1500);
}

TEST(MapReducePlan, ALargeJobGetsMoreReducers) {
  const std::string sample = sample_rows(kSplitting, row_set_of(hashes(5000, 0)[0]), 2);
  const Job job = plan_job(kSplitting, sample, {.rows = 1'000'000'000, .least_classes = 8});
  EXPECT_GE(job.classes, 1000);
  EXPECT_TRUE(job.hot_keys.empty());
}

TEST(MapReducePlan, HashesGetTheWidthOfTheWidestPiece) {
  const std::string samples = sample_rows({.bits = 60}, row_set_of({{"", code_of(1), ""}}), 1) +
                              sample_rows({.bits = 72}, row_set_of({{"", code_of(1) + code_of(1), ""}}), 1) +
                              sample_rows({.bits = kMaxBits}, row_set_of({}), 1);
  EXPECT_EQ(plan_job({.threshold = {3}, .bits = kMaxBits}, samples, {}).settings.bits, 72);
}

TEST(MapReduceSteps, RefuseWhatTheStepBeforeDidNotWrite) {
  const Job job = plan_job(kSplitting, "", {.least_classes = 2});
  Transcript pairs;
  EXPECT_THROW(job_from_json(R"({"rows": 1})"), Error);
  EXPECT_THROW(reduce_rows(job, 2, "", write_pairs(pairs)), Error);
  EXPECT_THROW(reduce_rows(job, 0, "\x02\x7f", write_pairs(pairs)), Error);
}

}  // namespace
}  // namespace nearjoin::index
