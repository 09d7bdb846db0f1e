#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>
#include <tuple>

#include "index/join/self_join.h"
#include "storage/database.h"
#include "tests/bench/codes.h"
#include "tests/bench/suites.h"
#include "tests/bench/timing.h"
#include "tests/support/temp_folder.h"

namespace nearjoin {

nlohmann::json bench_hamming(const nlohmann::json& plan) {
  const Settings settings = settings_from_json(plan.at("settings"));
  const Values records = read_codes(plan.at("records"), settings.bits);
  const Values queries = read_codes(plan.at("queries"), settings.bits);
  const TempFolder folder;
  Database database({.folder = folder.path(), .memory = plan.at("memory")});
  database.create("bench", settings);
  const auto collection = database.find("bench");
  // Storing is not timed here, so it may use every core.
  collection->store(numbered_rows(records), {.report = Report::none}, [](const Outcome&) {}, kNeverInterrupt);
  std::this_thread::sleep_for(std::chrono::seconds(plan.at("settle_seconds").get<int>()));

  std::vector<std::tuple<std::size_t, std::uint32_t, std::string>> matches;
  Effort total;
  const auto search = [&](bool explain) {
    matches.clear();
    const AnswerSink keep = [&](std::size_t query, const Answer& answer, const Effort& effort) {
      for (const Match& match : answer.matches())
        matches.emplace_back(query, match.distance.numerator, match.record.id);
      total.probes += effort.probes;
      total.candidates += effort.candidates;
    };
    collection->snapshot().search(
        queries, {.limit = std::numeric_limits<std::uint64_t>::max(), .ids_only = true, .explain = explain},
        keep, kNeverInterrupt);
  };
  search(/*explain=*/true);

  std::vector<std::string_view> joined = records.views();
  std::ranges::sort(joined);
  joined.erase(std::unique(joined.begin(), joined.end()), joined.end());
  std::ranges::sort(joined, {}, [](std::string_view code) { return code.data(); });

  nlohmann::json result{{"probes", total.probes}, {"candidates", total.candidates}};
  result["seconds"] = fastest_on_one_and_two_threads(plan.at("runs"), [&] { search(/*explain=*/false); });
  std::set<std::size_t> pair_counts;
  result["join_seconds"] = fastest_on_one_and_two_threads(plan.at("runs"), [&] {
    std::size_t count = 0;
    self_join(settings, joined, kNeverInterrupt, [&](std::span<const Hit> pairs) { count += pairs.size(); });
    pair_counts.insert(count);
  });
  if (pair_counts.size() > 1)
    throw Error(ErrorCode::internal, "runs of one join found different numbers of pairs");
  result["matches"] = matches;
  return result;
}

}  // namespace nearjoin
