#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "index/settings.h"

namespace nearjoin {

// A stretch of an arranged code that serves as a key.
struct Piece {
  unsigned bits = 0;
  double entropy = 0;  // how many uniform bits it is worth on the data that it was planned for

  bool operator==(const Piece&) const = default;
};

// All that fixes which keys a value has. A collection stores its plan, so what a plan means never changes.
struct Plan {
  Algorithm algorithm = Algorithm::naive;
  std::vector<std::uint16_t> bit_order;      // the code's bits as arranged; empty for most significant first
  std::vector<Piece> pieces;                 // one after another, from the start of the arranged code
  std::uint32_t longest_short = 0;           // strings past this length are split, whatever the algorithm
  std::vector<std::uint32_t> common_tokens;  // the top bits of their fingerprints, the most common last
  bool self_join_only = false;  // only values that are no smaller will look for a value; never stored
  unsigned groups = 1;          // into which a one-shot naive join cuts the values; never stored

  bool operator==(const Plan&) const = default;
};

void to_json(nlohmann::json& json, const Plan& plan);
void from_json(const nlohmann::json& json, Plan& plan);

}  // namespace nearjoin
