#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <vector>

namespace nearjoin::index::hamming {

// A stretch of an arranged code that serves as a key.
struct Piece {
  unsigned bits = 0;
  double entropy = 0;  // how many uniform bits it is worth on the data that it was planned for
};

// The choices of the algorithms that cut a code into pieces.
struct PiecePlan {
  std::vector<std::uint16_t> bit_order;  // the code's bits as arranged; empty for most significant first
  std::vector<Piece> pieces;             // one after another, from the start of the arranged code

  void save(nlohmann::json& object) const;
  void load(const nlohmann::json& object);
};

}  // namespace nearjoin::index::hamming
