#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>
#include <tuple>

#include "bench/codes.h"
#include "bench/suites.h"
#include "bench/timing.h"
#include "index/join/self_join.h"
#include "index/metrics/registry.h"
#include "storage/database.h"
#include "tests/support/temp_folder.h"

namespace nearjoin {

nlohmann::json bench_hamming(const nlohmann::json& plan) {
  const index::Settings settings = index::settings_from_json(plan.at("settings"));
  const Values records = read_codes(plan.at("records"), settings.bits);
  const Values queries = read_codes(plan.at("queries"), settings.bits);
  const TempFolder folder;
  storage::Database database({.folder = folder.path(), .memory = plan.at("memory")});
  database.create("bench", settings);
  const auto collection = database.find("bench");
  // Storing is not timed here, so it may use every core.
  collection->store(numbered_rows(records), {.report = storage::Report::none}, [](const storage::Outcome&) {},
                    {});
  std::this_thread::sleep_for(std::chrono::seconds(plan.at("settle_seconds").get<int>()));

  // What each of two copies of the work finds.
  struct alignas(128) Found {
    std::vector<std::tuple<std::size_t, std::uint32_t, std::string>> matches;
    std::set<std::size_t> pair_counts;
  };
  std::array<Found, 2> found;
  index::SearchStats total;
  const auto search = [&](int copy, bool explain) {
    auto& matches = found[copy].matches;
    matches.clear();
    const storage::AnswerSink keep = [&](std::size_t query, const index::Answer& answer,
                                         const index::SearchStats& stats) {
      for (const index::Match& match : answer.matches())
        matches.emplace_back(query, match.distance.numerator, match.record.id);
      if (!explain) return;
      total.probes += stats.probes;
      total.fingerprints += stats.fingerprints;
      total.candidates += stats.candidates;
    };
    collection->snapshot().search(
        queries, {.limit = std::numeric_limits<std::uint64_t>::max(), .ids_only = true, .explain = explain},
        keep, {});
  };
  search(0, /*explain=*/true);

  std::vector<std::string_view> joined = records.views();
  std::ranges::sort(joined);
  joined.erase(std::unique(joined.begin(), joined.end()), joined.end());
  std::ranges::sort(joined, {}, [](std::string_view code) { return code.data(); });

  nlohmann::json result{
      {"probes", total.probes}, {"fingerprints", total.fingerprints}, {"candidates", total.candidates}};
  set_thread_count(1);
  result["seconds"] = fastest_of(plan.at("runs"), [&] { search(0, /*explain=*/false); });
  result["lookup_scaling"] =
      fastest_on_one_and_two_threads(plan.at("turns"), [&](int copy) { search(copy, /*explain=*/false); });
  result["join_scaling"] = fastest_on_one_and_two_threads(plan.at("turns"), [&](int copy) {
    std::size_t count = 0;
    index::self_join(settings, joined, {}, [&](std::span<const index::Hit> pairs) { count += pairs.size(); });
    found[copy].pair_counts.insert(count);
  });
  if (found[0].pair_counts.size() > 1)
    throw Error(ErrorCode::internal, "runs of one join found different numbers of pairs");
  result["matches"] = found[0].matches;
  return result;
}

}  // namespace nearjoin
