#include <chrono>
#include <limits>
#include <nlohmann/json.hpp>
#include <thread>
#include <tuple>

#include "index/parallel.h"
#include "storage/database.h"
#include "tests/bench/codes.h"
#include "tests/bench/suites.h"
#include "tests/support/temp_folder.h"

namespace nearjoin {

nlohmann::json bench_hamming(const nlohmann::json& plan) {
  const Settings settings = settings_from_json(plan.at("settings"));
  const TempFolder folder;
  Database database({.folder = folder.path(), .memory = plan.at("memory")});
  database.create("bench", settings);
  const auto collection = database.find("bench");
  // Storing is not timed here, so it may use every core.
  collection->store(
      numbered_rows(read_codes(plan.at("records"), settings.bits)), {.report = Report::none},
      [](const Outcome&) {}, kNeverInterrupt);
  std::this_thread::sleep_for(std::chrono::seconds(plan.at("settle_seconds").get<int>()));

  set_thread_count(1);
  const Values queries = read_codes(plan.at("queries"), settings.bits);
  std::vector<std::tuple<std::size_t, std::uint32_t, std::string>> matches;
  const AnswerSink keep = [&](std::size_t query, const Answer& answer, const Effort&) {
    for (const Match& match : answer.matches)
      matches.emplace_back(query, match.distance.numerator, match.record.id);
  };
  auto fastest = std::chrono::duration<double>::max();
  for (int run = 0; run < plan.at("runs").get<int>(); ++run) {
    matches.clear();
    const auto start = std::chrono::steady_clock::now();
    collection->snapshot().search(queries,
                                  {.limit = std::numeric_limits<std::uint64_t>::max(), .ids_only = true},
                                  keep, kNeverInterrupt);
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  return {{"seconds", fastest.count()}, {"matches", matches}};
}

}  // namespace nearjoin
