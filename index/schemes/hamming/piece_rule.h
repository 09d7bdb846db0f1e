#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/ball.h"
#include "index/schemes/hamming/pieces.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index::hamming {

// Where the pieces lie in an arranged code.
struct PieceLayout {
  unsigned bits;
  Arrangement arrangement;
  std::vector<Piece> pieces;
  std::vector<unsigned> offsets;

  unsigned words() const { return arrangement.words(); }
};

// Which piece owns a pair of near codes: the first that it fits.
//
// The reaches add up to more than the pair's distance. So, with the pieces in a ring, there is one from which
// on every run of pieces differs in fewer bits than its reaches add up to. A pair fits a piece if that holds
// for the piece alone, and for the piece with its window: up to 16 bits of the next one, which are the
// fingerprint in its table. A piece has a window only where that would rule out most of a long bucket.
class PieceRule {
 public:
  struct Fit {
    unsigned offset = 0;
    unsigned bits = 0;
    unsigned reach = 0;
    unsigned window_bits = 0;
    unsigned reach_with_window = 0;
  };

  // Makes the rule for a table of `indexed` codes. The same arguments give the same rule.
  PieceRule(const PieceLayout& layout, std::span<const unsigned> reaches, double indexed);

  const Fit& of(unsigned piece) const { return fits_[piece]; }

  // Both codes are turned so that the piece comes first.
  bool owns(unsigned piece, const std::uint64_t* a, const std::uint64_t* b) const {
    const auto fits = [&](const Fit& fit) {
      if (fit.reach == 0) return false;
      const unsigned offset = words_ * 64 + fit.offset - fits_[piece].offset;
      const std::uint64_t differing = word_at(a, words_, offset) ^ word_at(b, words_, offset);
      return has_at_most(differing & top_mask(fit.bits), fit.reach - 1) &&
             has_at_most(differing & top_mask(fit.bits + fit.window_bits), fit.reach_with_window - 1);
    };
    for (unsigned earlier = 0; earlier < piece; ++earlier) {
      if (fits(fits_[earlier])) return false;
    }
    return fits(fits_[piece]);
  }

 private:
  unsigned words_;
  std::vector<Fit> fits_;
};

// The self-join of multi_index. The layout must outlive what this returns.
SweepMaker sweeps_of_pieces(const PieceLayout& layout, PieceRule rule, ValueSpan values, Distance threshold);

}  // namespace nearjoin::index::hamming
