#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "base/parallel.h"
#include "bench/codes.h"
#include "bench/suites.h"
#include "index/graph/partitioner.h"
#include "storage/database.h"
#include "storage/graph/queries.h"
#include "storage/maintenance/regions.h"

namespace nearjoin {
namespace {

using Ids = std::vector<std::string>;

Ids all_ids(const storage::Snapshot& snapshot) {
  Ids ids;
  snapshot.records([&](const index::Record& record) { ids.emplace_back(record.id); });
  return ids;
}

storage::GraphAnswer ask(const storage::Snapshot& snapshot, std::string_view start, std::uint64_t hops,
                         Ids* found = nullptr) {
  const auto keep = [found](std::string_view id, std::uint64_t /*hops*/) {
    if (found != nullptr) found->emplace_back(id);
  };
  return storage::GraphQuery{snapshot, start, keep, {}, 1000}.neighbours(hops);
}

// Over all starts, from the depths: a query crosses unless its start lies deep enough in some set.
std::vector<double> reseeded_shares(const storage::Snapshot& snapshot, std::size_t sets,
                                    std::uint32_t partitions, std::uint64_t hops) {
  std::vector<double> shares(sets);
  storage::for_each_region(snapshot.version(), {}, [&](const index::Region& region) {
    const index::RegionEdges edges(region);
    index::Partitioner partitioner(edges, partitions, /*complements=*/false);
    for (double& share : shares) {
      partitioner.next_set();
      const auto crossing =
          std::ranges::count_if(partitioner.best_depths(), [&](index::Depth depth) { return depth < hops; });
      share += static_cast<double>(crossing) / static_cast<double>(snapshot.record_count());
    }
  });
  return shares;
}

// The records around a few whose queries cross.
Ids draw_hotspot(const storage::Snapshot& snapshot, const Ids& ids, const nlohmann::json& plan,
                 std::mt19937_64& random) {
  Ids hot;
  for (std::size_t centres = plan.at("centres"), tries = ids.size(); centres > 0 && tries > 0; --tries) {
    const std::string& centre = ids[random() % ids.size()];
    if (ask(snapshot, centre, plan.at("hops")).stats.partitions < 2) continue;
    hot.push_back(centre);
    ask(snapshot, centre, plan.at("hops").get<std::uint64_t>() / 2, &hot);
    --centres;
  }
  if (hot.empty()) throw Error(ErrorCode::bad_request, "no query crosses, so there can be no hotspot");
  return hot;
}

}  // namespace

nlohmann::json bench_crossings(const nlohmann::json& plan) {
  const storage::Database database(
      {.folder = plan.at("data").get<std::string>(), .rebalancing = {.makes_dynamic_partitions = false}});
  const auto collection = database.find("bench");
  const Ids ids = all_ids(collection->snapshot());
  const std::size_t queries = plan.at("queries");
  std::vector<double> shares;
  for (std::uint64_t sets = 1; sets <= plan.at("sets"); ++sets) {
    collection->repartition({sets, plan.at("partitions")}, {});
    std::mt19937_64 random(1);
    double crossing = 0;
    for (std::size_t i = 0; i < queries; ++i)
      crossing +=
          ask(collection->snapshot(), ids[random() % ids.size()], plan.at("hops")).stats.partitions > 1 ? 1
                                                                                                        : 0;
    shares.push_back(crossing / static_cast<double>(queries));
  }
  return {{"complementary", shares},
          {"reseeded",
           reseeded_shares(collection->snapshot(), shares.size(), plan.at("partitions"), plan.at("hops"))}};
}

nlohmann::json bench_hotspot(const nlohmann::json& plan) {
  using Clock = std::chrono::steady_clock;
  set_thread_count(1);
  storage::DatabaseOptions options{.folder = plan.at("data").get<std::string>(),
                                   .rebalancing = {.makes_dynamic_partitions = false}};
  std::mt19937_64 random(1);
  Ids ids;
  std::vector<Ids> hotspots(plan.at("steps").get<std::size_t>());
  double bytes = 0;
  {
    const storage::Database database(options);
    const auto collection = database.find("bench");
    collection->repartition({1, plan.at("partitions")}, {});
    const storage::Snapshot snapshot = collection->snapshot();
    snapshot.partitions(
        [&](const storage::PartitionReport& partition) { bytes += static_cast<double>(partition.bytes); });
    ids = all_ids(snapshot);
    for (Ids& hot : hotspots) hot = draw_hotspot(snapshot, ids, plan, random);
  }

  options.rebalancing = {
      .makes_dynamic_partitions = plan.at("dynamic"),
      .partition_memory = static_cast<std::uint64_t>(bytes * plan.at("room").get<double>())};
  const storage::Database database(options);
  const auto collection = database.find("bench");
  const std::uint64_t hops = plan.at("hops");
  const std::chrono::duration<double> tick(plan.at("tick_seconds").get<double>());
  std::bernoulli_distribution is_hot(plan.at("hot_share").get<double>());
  std::vector<double> rates;
  for (const Ids& hot : hotspots) {
    for (std::size_t ticks = plan.at("step_ticks"); ticks > 0; --ticks) {
      double queries = 0;
      for (const auto start = Clock::now(); Clock::now() - start < tick; ++queries) {
        const Ids& from = is_hot(random) ? hot : ids;
        ask(collection->snapshot(), from[random() % from.size()], hops);
      }
      rates.push_back(queries / tick.count());
    }
  }
  return rates;
}

}  // namespace nearjoin
