#include "index/graph/partitioner.h"

#include <metis.h>

#include <algorithm>
#include <array>
#include <future>
#include <mutex>
#include <ranges>
#include <thread>

#include "base/cancellable_lock.h"
#include "base/cancellation.h"
#include "base/error.h"

namespace nearjoin::index {
namespace {

constexpr std::int32_t kWeightOfACut = 4;
constexpr std::int32_t kWeightOnABoundary = 120;  // falls with the depth
constexpr std::size_t kColourBlockSize = 16;

// Without weights, all edges weigh the same.
std::vector<idx_t> run_metis(std::vector<idx_t> starts, std::vector<idx_t> targets,
                             std::vector<idx_t> weights, idx_t parts, idx_t seed) {
  std::vector<idx_t> part_of(starts.size() - 1);
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = seed;
  auto vertices = static_cast<idx_t>(part_of.size());
  idx_t constraints = 1;
  idx_t cut = 0;
  const int status = METIS_PartGraphKway(&vertices, &constraints, starts.data(), targets.data(), nullptr,
                                         nullptr, weights.empty() ? nullptr : weights.data(), &parts, nullptr,
                                         nullptr, options.data(), &cut, part_of.data());
  if (status != METIS_OK) throw Error(ErrorCode::internal, "METIS could not partition the graph");
  return part_of;
}

// METIS cannot be interrupted. So it gets a thread and a copy of the graph, and cancelled work leaves it
// behind.
std::vector<std::int32_t> cut_with_metis(const RegionEdges& edges, std::vector<std::int32_t> weights,
                                         idx_t parts, idx_t seed) {
  if (parts == 1) return std::vector<std::int32_t>(edges.size());  // which METIS does not take
  static std::mutex one_at_a_time;                                 // METIS has global state
  std::packaged_task task(run_metis);
  std::future<std::vector<idx_t>> part_of = task.get_future();
  std::thread([stop = CancellationScope::token(), task = std::move(task), starts = edges.starts,
               targets = edges.targets, weights = std::move(weights), parts, seed]() mutable {
    try {
      const CancellationScope scope(stop);
      const auto lock = lock_unless_cancelled(one_at_a_time);
      task(std::move(starts), std::move(targets), std::move(weights), parts, seed);
    } catch (const Cancelled&) {  // The caller finds that out by itself.
    }
  }).detach();
  while (part_of.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) stop_if_cancelled();
  stop_if_cancelled();
  return part_of.get();
}

// Around a hub METIS may put nearly everything in one partition, which every query there would have to read.
// The last vertices of one that is over a quarter too large go to those below the average.
void spill_excess(std::span<std::int32_t> part_of, std::size_t parts) {
  const std::size_t average = (part_of.size() + parts - 1) / parts;
  std::vector<std::size_t> sizes(parts);
  for (const std::int32_t part : part_of) ++sizes[part];
  std::int32_t roomy = 0;
  for (std::int32_t& part : std::views::reverse(part_of)) {
    if (sizes[part] <= average + average / 4) continue;
    while (sizes[roomy] >= average) ++roomy;
    --sizes[part];
    part = roomy;
    ++sizes[part];
  }
}

}  // namespace

Partitioner::Partitioner(const RegionEdges& edges, std::uint32_t partitions, bool complements)
    : edges_(edges),
      partitions_(std::max(std::min(partitions, edges.size() / 2), 1U)),
      complements_(complements),
      best_depths_(edges.size()),
      times_cut_(edges.targets.size()) {}

std::vector<std::int32_t> Partitioner::weights() const {
  if (sets_ == 0 || !complements_) return {};
  std::vector<std::int32_t> weights(edges_.targets.size());
  for (std::uint32_t number = 0; number < edges_.size(); ++number) {
    for (std::int32_t at = edges_.starts[number]; at < edges_.starts[number + 1]; ++at) {
      const Depth depth = std::min(best_depths_[number], best_depths_[edges_.targets[at]]);
      weights[at] = 1 + kWeightOfACut * times_cut_[at] + kWeightOnABoundary / depth;
    }
  }
  return weights;
}

PartitionSet Partitioner::next_set() {
  PartitionSet set{cut_with_metis(edges_, weights(), static_cast<idx_t>(partitions_), sets_ + 1)};
  ++sets_;
  spill_excess(set.part_of, partitions_);
  set.depths = edges_.depths(set.part_of);
  for (std::uint32_t number = 0; number < edges_.size(); ++number) {
    best_depths_[number] = std::max(best_depths_[number], set.depths[number]);
    for (std::int32_t at = edges_.starts[number]; at < edges_.starts[number + 1]; ++at) {
      if (set.part_of[edges_.targets[at]] != set.part_of[number]) ++times_cut_[at];
    }
  }
  return set;
}

Colour colour_partition(const RegionEdges& edges, std::span<const std::int32_t> part_of,
                        std::span<const std::uint32_t> members, Colour next, std::span<Colour> colours) {
  stop_if_cancelled();
  std::vector<std::uint32_t> block;
  for (const std::uint32_t seed : members) {
    if (colours[seed] != kNoColour) continue;
    colours[seed] = next;
    block = {seed};
    for (std::size_t at = 0; at < block.size(); ++at) {
      for (const std::int32_t other : edges.of(block[at])) {
        if (block.size() == kColourBlockSize) break;
        if (part_of[other] != part_of[seed] || colours[other] != kNoColour) continue;
        colours[other] = next;
        block.push_back(other);
      }
    }
    ++next;
  }
  return next;
}

}  // namespace nearjoin::index
