#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "bench/codes.h"
#include "bench/suites.h"
#include "index/join/one_shot.h"
#include "index/join/self_join.h"
#include "index/metrics/registry.h"

namespace nearjoin {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Short joins are run again until this has passed, since three runs of them are mostly noise.
constexpr Seconds kShortestRace{2};

// No algorithm is faster than this, so one that would lose even so need not be started.
constexpr Seconds kLeastForKey{3e-9};
constexpr Seconds kLeastForComparison{0.05e-9};

nlohmann::json figures_of(const index::Cost& cost) {
  return {{"map", cost.map},
          {"communication", cost.communication},
          {"comparisons", cost.comparisons},
          {"reducers", cost.reducers}};
}

struct Lap {
  Seconds time;
  std::uint64_t pairs = 0;
};

// Empty if the join is refused or takes longer than the limit.
std::optional<Lap> time_join(const index::Settings& settings, index::ValueSpan values, Seconds limit) {
  const auto start = Clock::now();
  const QueryContext give_up{.between_steps = [&] {
    if (Clock::now() - start > limit) throw Error(ErrorCode::too_costly, "out of time");
  }};
  std::uint64_t pairs = 0;
  try {
    index::self_join(settings, values, give_up,
                     [&](std::span<const index::Hit> hits) { pairs += hits.size(); });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::too_costly || settings.algorithm == "auto") throw;
    return std::nullopt;
  }
  const Seconds time = Clock::now() - start;
  if (time > limit) return std::nullopt;
  return Lap{time, pairs};
}

}  // namespace

nlohmann::json bench_costs(const nlohmann::json& plan) {
  index::Settings settings = index::settings_from_json(plan.at("settings"));
  settings.reducers = plan.at("reducers");
  const formats::RowSet rows = numbered_rows(read_codes(plan.at("values"), settings.bits));
  const index::Forecast predicted = index::forecast(settings, {index::Use::one_shot, rows.count, Values{}});

  nlohmann::json results = nlohmann::json::array();
  for (const index::Cost& cost : predicted.costs) {
    settings.algorithm = cost.algorithm;
    const index::CountedCost counted = index::OneShot{settings}.cost(rows);
    results.push_back({{"algorithm", cost.algorithm},
                       {"predicted", figures_of(cost)},
                       {"counted", figures_of(counted.cost)},
                       {"pairs", counted.pairs}});
  }
  return results;
}

nlohmann::json bench_algorithms(const nlohmann::json& plan) {
  set_thread_count(1);
  const index::Settings settings = index::settings_from_json(plan.at("settings"));
  const Values codes = read_codes(plan.at("values"), settings.bits);
  std::vector<std::string_view> values(codes.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = codes[i];
  const index::Forecast predicted =
      index::forecast(settings, {index::Use::one_shot, values.size(), numbered_rows(codes).sample});
  const std::string_view chosen = index::plan_self_join(settings, index::batches_of(values)).algorithm;

  std::map<std::string_view, Seconds> fastest;
  std::optional<std::uint64_t> pairs;
  const auto run = [&](std::string_view algorithm, Seconds limit) {
    index::Settings forced = settings;
    forced.algorithm = algorithm;
    const std::optional<Lap> lap = time_join(forced, values, limit);
    if (!lap) return;
    if (pairs && *pairs != lap->pairs) {
      throw Error(ErrorCode::internal,
                  fmt::format("{} found {} pairs, and auto {}", algorithm, lap->pairs, *pairs));
    }
    pairs = lap->pairs;
    Seconds& best = fastest.try_emplace(algorithm, lap->time).first->second;
    best = std::min(best, lap->time);
  };
  const auto limit = [&] { return fastest.at("auto") * plan.at("patience").get<double>(); };

  // The algorithms take turns, so that a busy spell of the machine falls on all of them.
  const auto start = Clock::now();
  for (int round = 0; round < plan.at("runs").get<int>() || Clock::now() - start < kShortestRace; ++round) {
    run("auto", Seconds::max());
    for (const index::Cost& cost : predicted.costs) {
      const Seconds least = cost.communication * kLeastForKey + cost.comparisons * kLeastForComparison;
      const bool has_hope = round == 0 ? least <= limit() : fastest.contains(cost.algorithm);
      if (has_hope || cost.algorithm == chosen) run(cost.algorithm, limit());
    }
  }

  nlohmann::json seconds;
  for (const auto& [algorithm, time] : fastest) {
    if (time <= limit()) seconds[std::string(algorithm)] = time.count();
  }
  return {{"chosen", chosen}, {"pairs", pairs.value_or(0)}, {"seconds", seconds}};
}

}  // namespace nearjoin
