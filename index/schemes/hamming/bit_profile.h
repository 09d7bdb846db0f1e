#pragma once

#include <span>
#include <vector>

#include "base/strings.h"
#include "index/model/settings.h"
#include "index/schemes/hamming/pieces.h"

namespace nearjoin::index::hamming {

// A piece that is probed with flips stops growing at this mean bucket size: more bits would add probes and
// save few candidates. One that is probed exactly costs nothing to widen.
inline constexpr double kSparseEnough = 0.15;

// How biased and how correlated the bits of a sample of codes are, and how the codes cluster.
class BitProfile {
 public:
  // Too small a sample counts as uniform.
  BitProfile(const Settings& settings, const Values& sample);

  double mean_entropy() const;

  // The chance that a query meets a given other code in a piece, judged by how many codes lie close together.
  struct Meetings {
    double any = 0;
    double matching = 0;  // where the two are within the radius, too
  };
  Meetings meetings(unsigned piece_bits, unsigned piece_radius) const;

  // Deals the bits to pieces that will be probed with these reaches, so that each selects as few of `indexed`
  // codes as it can: telling bits first, and correlated ones apart. Sets the plan's bit order and pieces.
  void deal(std::span<const unsigned> reaches, double indexed, double most_flips, PiecePlan& plan) const;

  // The plan, with the entropy that its pieces have on this sample.
  PiecePlan appraise(PiecePlan plan) const;

 private:
  void count_close_pairs(const Values& sample);

  unsigned bits_;
  unsigned radius_;
  std::vector<double> close_pairs_;  // the share of all pairs that lie at each small distance
  std::vector<float> entropy_;       // of each bit: -log2 of the chance that two codes agree on it
  std::vector<float> independence_;  // of each two bits: 1 - their squared correlation; empty if all are 1
};

}  // namespace nearjoin::index::hamming
