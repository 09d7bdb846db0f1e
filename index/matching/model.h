#pragma once

#include <cmath>
#include <optional>

#include "index/matching/sample.h"

// A scorecard while it is being learnt. Its weights are in bits.
namespace nearjoin::index::matching {

// What a field shows of a pair.
struct Reading {
  float closeness = NAN;  // a similarity, or a distance with its sign turned; NaN for a blank
  float rarity = 0;       // of the commoner of the two values

  bool is_blank() const { return std::isnan(closeness); }
};

// The sample, measured.
struct Evidence {
  const Survey& survey;
  Sample sample;
  std::vector<std::vector<Reading>> readings;  // by field, then by pair
  // By field, the rarity of a value that is not common; nothing if rarity does not count.
  std::vector<std::optional<double>> rarity_of_others;

  std::size_t size() const { return sample.pairs.size(); }
};

using FieldSet = std::uint32_t;  // a bit for each

constexpr bool has(FieldSet set, std::size_t field) { return (set >> field & 1) != 0; }

struct Curve {
  struct Point {
    double closeness = 0;
    double weight = 0;
  };

  std::vector<Point> points;           // furthest first
  std::optional<double> usual_weight;  // if given, a pair earns at most this plus its rarity

  double weight_of(Reading reading) const;
};

struct Model {
  struct Bar {
    FieldSet fields = 0;
    double needed = 0;
  };

  std::vector<Curve> curves;  // by field
  std::vector<Bar> bars;      // the first has every field

  // For each pair of the evidence, by how much it passes its highest bar.
  std::vector<double> margins(const Evidence& evidence) const;
};

// Three ways to learn.

// Tells matches from siblings and strangers by how their fields agree.
Model learn_from_mixture(const Evidence& evidence);

// For two tables that match one to one: tells each row's best partner from its rivals. Pairs that the mixture
// is sure of are no rivals. Returns nothing if there are too few rows for that.
std::optional<Model> learn_from_rivals(const Evidence& evidence, const Model& mixture);

// Moves the bars and scales the curves, so that they suit the answers for the last pairs of the evidence.
void tune(Model& model, const Evidence& evidence, const std::vector<bool>& are_same);

}  // namespace nearjoin::index::matching
