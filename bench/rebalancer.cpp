#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "base/parallel.h"
#include "bench/codes.h"
#include "bench/suites.h"
#include "storage/database.h"

namespace nearjoin {
namespace {

constexpr std::size_t kBatch = 16;

// Looks up stored codes, most of them from a hot set, and checks that each finds its own record.
class Load {
 public:
  explicit Load(const nlohmann::json& plan)
      : sample_(read_codes(plan.at("sample"), index::Settings{}.bits)),
        id_step_(plan.at("id_step")),
        hot_count_(plan.at("hot_count")),
        is_hot_(plan.at("hot_share").get<double>()),
        random_(plan.at("seed").get<std::uint64_t>()) {}

  void move_hot_set() { ++hot_first_; }

  void look_up_batch(const storage::Snapshot& snapshot) {
    queries_.clear();
    for (std::size_t& pick : picks_) {
      pick = is_hot_(random_) ? hot_first_ + random_() % hot_count_ * (sample_.size() / hot_count_)
                              : random_() % sample_.size();
      queries_.push_back(sample_[pick]);
    }
    const storage::AnswerSink check = [&](std::size_t query, const index::Answer& answer,
                                          const index::SearchStats&) {
      const std::string id = std::to_string(picks_[query] * id_step_);
      if (std::ranges::none_of(answer.matches(),
                               [&](const index::Match& match) { return match.record.id == id; }))
        throw Error(ErrorCode::internal, "a lookup missed the record " + id);
    };
    snapshot.search(queries_, {.ids_only = true}, check, {});
  }

 private:
  Values sample_;
  std::size_t id_step_;
  std::size_t hot_count_;  // spread evenly over the sample, so that they share no pages of records
  std::size_t hot_first_ = 0;
  std::bernoulli_distribution is_hot_;
  std::mt19937_64 random_;
  std::vector<std::size_t> picks_ = std::vector<std::size_t>(kBatch);
  Values queries_;
};

}  // namespace

nlohmann::json bench_rebalancer(const nlohmann::json& plan) {
  using Clock = std::chrono::steady_clock;
  Load load(plan);
  set_thread_count(1);
  const storage::Database database({.folder = plan.at("data").get<std::string>(),
                                    .memory = plan.at("memory"),
                                    .rebalancing = {.replicates = plan.at("replicates")}});
  const auto collection = database.find("bench");
  const std::chrono::duration<double> tick(plan.at("tick_seconds").get<double>());

  std::vector<std::vector<double>> phases;
  for (const std::size_t ticks : plan.at("phase_ticks").get<std::vector<std::size_t>>()) {
    std::vector<double>& rates = phases.emplace_back();
    const auto start = Clock::now();
    std::vector<std::size_t> lookups(ticks);
    for (std::size_t now = 0; now < ticks; now = static_cast<std::size_t>((Clock::now() - start) / tick)) {
      load.look_up_batch(collection->snapshot());
      lookups[now] += kBatch;
    }
    for (const std::size_t count : lookups) rates.push_back(static_cast<double>(count) / tick.count());
    load.move_hot_set();
  }
  const storage::Statistics statistics = database.statistics();
  return {{"phases", phases},
          {"replicas_made", statistics.replicas_made},
          {"replicas_dropped", statistics.replicas_dropped},
          {"memory_probes", statistics.memory_probes},
          {"disk_probes", statistics.disk_probes}};
}

}  // namespace nearjoin
