#pragma once

#include <numeric>
#include <utility>

#include "index/matching/levels.h"

namespace nearjoin::index::matching {

using Shares = std::vector<double>;  // by level

constexpr std::uint8_t kBlank = 255;
constexpr double kPriorPairs = 10;
constexpr double kVeto = -40;

inline double sum_of(const Shares& shares, std::size_t from = 0, std::size_t to = SIZE_MAX) {
  const std::span part = std::span(shares).subspan(from, std::min(to, shares.size()) - from);
  return std::accumulate(part.begin(), part.end(), 0.0);
}

inline Shares normalised(Shares counts) {
  const double sum = sum_of(counts);
  for (double& count : counts) count /= sum;
  return counts;
}

// One field's part of the mixture: each pair's level, and the levels' shares among matches (m) and among
// strangers (u).
struct Component {
  Component(const Levels& of_kind, std::span<const Reading> read, std::optional<double> rarity)
      : levels(of_kind), readings(read), rarity_of_others(rarity) {
    for (const Reading reading : readings) {
      level.push_back(reading.is_blank() ? kBlank : levels.of(reading.closeness));
      rarity_ratio.push_back(rarity ? std::exp2(reading.rarity) : INFINITY);
    }
  }

  bool is_near(std::size_t pair) const { return level[pair] != kBlank && level[pair] >= levels.near; }

  template <typename WeightOf>
  Shares count(const WeightOf& weight_of) const {
    Shares counts(levels.size());
    for (std::size_t pair = 0; pair < level.size(); ++pair) {
      if (level[pair] != kBlank) counts[level[pair]] += weight_of(pair);
    }
    return counts;
  }

  void set_m(Shares counts) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += kPriorPairs * prior[i];
    m = normalised(counts);
  }

  // However few the pairs, strangers are taken to be far apart, and the more so in a field that seldom
  // repeats.
  void set_u(Shares counts) {
    double pairs = prior_strangers;
    for (double& count : counts) count += std::max(std::exchange(pairs, pairs / 8), 0.5);
    u = normalised(counts);
  }

  // Sets m / u for each level, pooled with its neighbours until it never falls as the level rises.
  void weigh() {
    std::vector<std::size_t> starts;
    const auto ratio = [&](std::size_t from, std::size_t to) {
      return sum_of(m, from, to) / sum_of(u, from, to);
    };
    ratios.resize(m.size());
    for (std::size_t end = 1; end <= m.size(); ++end) {
      starts.push_back(end - 1);
      while (starts.size() > 1 && ratio(starts.end()[-2], starts.back()) > ratio(starts.back(), end))
        starts.pop_back();
      std::ranges::fill(std::span(ratios).first(end).subspan(starts.back()), ratio(starts.back(), end));
    }
    usual_ratio = ratios.back();
    ratios.back() *= std::exp2(rarity_of_others.value_or(0));
    for (double& one : ratios) one = std::min(one, ratios.back());
    std::fill_n(ratios.begin(), least, std::exp2(kVeto));
  }

  double ratio_of(std::size_t pair) const {
    return level[pair] == kBlank ? 1 : std::min(ratios[level[pair]], usual_ratio * rarity_ratio[pair]);
  }
  double hit_rate() const { return std::max(sum_of(m, levels.near) - sum_of(u, levels.near), 0.0); }

  const Levels& levels;
  std::span<const Reading> readings;
  std::optional<double> rarity_of_others;
  double prior_strangers = 0;
  std::vector<std::uint8_t> level;  // by pair
  std::vector<float> rarity_ratio;

  Shares all;  // counts
  Shares prior;
  Shares m;
  Shares u;
  Shares ratios;
  double usual_ratio = 1;
  double bits = 0;        // that agreement gives
  double filled = 0;      // share of the pairs
  std::size_t least = 0;  // the lowest level that a match may have
};

}  // namespace nearjoin::index::matching
