// Dynamic partitioning as in Sedge (Yang and others, SIGMOD 2012). A partition is a hotspot if its queries
// cross its boundary more often than evenly spread ones would. Each crossing query leaves an envelope, which
// is the set of small connected blocks of vertices that it read. Similar envelopes are clustered, and the
// clusters that serve most queries for their size become a new partition.

#include "index/graph/hotspots.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace nearjoin::index {
namespace {

// The test is run for every partition many times a second, so chance must hardly ever pass it.
constexpr double kDeviations = 6;
constexpr double kLeastExcess = 5;  // where so few are expected that the normal curve misleads

constexpr double kLeastBenefit = 1.0 / 8;  // of a cluster, against that of those already taken

// The chance that two envelopes have the same signature is the fourth power of their Jaccard similarity.
using MinHash = std::array<std::uint64_t, 4>;

MinHash min_hash(const Envelope& envelope) {
  MinHash least;
  least.fill(~std::uint64_t{0});
  for (const Colour colour : envelope) {
    std::uint64_t hash = colour;
    for (std::uint64_t& place : least) {
      hash = (hash + 1) * 0x9e3779b97f4a7c15;
      hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
      place = std::min(place, hash);
    }
  }
  return least;
}

struct Cluster {
  Envelope colours;
  std::size_t queries = 0;   // 0 once it is taken
  std::size_t vertices = 0;  // that it would add

  double benefit() const { return static_cast<double>(queries) / (static_cast<double>(vertices) + 1e-9); }
};

std::vector<Cluster> cluster(std::span<const Envelope> envelopes) {
  std::map<MinHash, std::size_t> numbers;
  std::vector<Cluster> clusters;
  for (const Envelope& envelope : envelopes) {
    const auto [number, is_new] = numbers.try_emplace(min_hash(envelope), clusters.size());
    Cluster& joined = is_new ? clusters.emplace_back() : clusters[number->second];
    Envelope both;
    std::ranges::set_union(joined.colours, envelope, std::back_inserter(both));
    joined.colours = std::move(both);
    ++joined.queries;
  }
  return clusters;
}

}  // namespace

void DepthCounts::add(Depth depth) { ++vertices[std::min<std::size_t>(depth, kBins) - 1]; }

double DepthCounts::crossing_share(std::uint32_t reach) const {
  const auto shallower = std::span(vertices).first(std::min<std::size_t>(std::max(reach, 1U) - 1, kBins));
  return std::accumulate(shallower.begin(), shallower.end(), 0.0) /
         std::max(std::accumulate(vertices.begin(), vertices.end(), 0.0), 1.0);
}

void CrossingTest::observe(bool crossed, double predicted_chance) {
  crossings_ += crossed ? 1 : 0;
  expected_ += predicted_chance;
  variance_ += predicted_chance * (1 - predicted_chance);
}

void CrossingTest::age(double factor) {
  crossings_ *= factor;
  expected_ *= factor;
  variance_ *= factor;
}

bool CrossingTest::is_hot() const {
  return crossings_ > expected_ + kLeastExcess + kDeviations * std::sqrt(variance_);
}

EnvelopeCollection collect_envelopes(std::span<const Envelope> envelopes,
                                     const std::function<std::size_t(Colour)>& vertices_of,
                                     std::size_t most_vertices) {
  std::vector<Cluster> clusters = cluster(envelopes);
  std::map<Colour, std::vector<Cluster*>> untaken;  // with the clusters that have them
  for (Cluster& candidate : clusters) {
    for (const Colour colour : candidate.colours) {
      candidate.vertices += vertices_of(colour);
      untaken[colour].push_back(&candidate);
    }
  }

  EnvelopeCollection collection;
  Cluster taken;
  while (!clusters.empty()) {
    const auto benefit_if_it_fits = [&](const Cluster& candidate) {
      return taken.vertices + candidate.vertices <= most_vertices ? candidate.benefit() : 0;
    };
    Cluster& best = *std::ranges::max_element(clusters, {}, benefit_if_it_fits);
    if (benefit_if_it_fits(best) <= kLeastBenefit * taken.benefit()) break;
    taken.queries += std::exchange(best.queries, 0);
    taken.vertices += best.vertices;
    for (const Colour colour : best.colours) {
      const auto having = untaken.extract(colour);
      if (having.empty()) continue;
      collection.colours.push_back(colour);
      for (Cluster* other : having.mapped()) other->vertices -= vertices_of(colour);
    }
  }
  std::ranges::sort(collection.colours);
  collection.queries = taken.queries;
  return collection;
}

}  // namespace nearjoin::index
