#pragma once

#include <array>
#include <functional>
#include <vector>

#include "index/graph/partitioner.h"

// Finding where queries crowd on a boundary, and what a partition of their own should hold.
namespace nearjoin::index {

// How a partition's vertices are spread over the depths.
struct DepthCounts {
  static constexpr std::size_t kBins = 32;  // the last is for all that lie deeper

  void add(Depth depth);
  // The share of evenly spread queries of this reach that must cross. Past the last bin it errs high.
  double crossing_share(std::uint32_t reach) const;

  std::array<std::uint32_t, kBins> vertices{};
};

// Tests the hypothesis that a partition's queries cross no more often than its boundary predicts.
class CrossingTest {
 public:
  void observe(bool crossed, double predicted_chance);
  // Scales the weight of what has been observed.
  void age(double factor);

  bool is_hot() const;

 private:
  double crossings_ = 0;
  double expected_ = 0;
  double variance_ = 0;
};

// The colour-blocks that one crossing query read, ascending.
using Envelope = std::vector<Colour>;

struct EnvelopeCollection {
  std::vector<Colour> colours;  // ascending
  std::size_t queries = 0;      // whose envelopes they cover
};

// Clusters similar envelopes by MinHash, then takes clusters in order of the queries that they serve for each
// vertex that they add. It stays within `most_vertices`, and stops at clusters that bring little.
EnvelopeCollection collect_envelopes(std::span<const Envelope> envelopes,
                                     const std::function<std::size_t(Colour)>& vertices_of,
                                     std::size_t most_vertices);

}  // namespace nearjoin::index
