#pragma once

#include <bit>

#include "index/schemes/edit/splitting.h"

// The schemes that list a string's neighbours work on four symbols. Any code point folds to one of them, A,
// C, G and T in either case each to its own. Folding never moves two strings apart, so it loses no pair.
namespace nearjoin::index::edit {

// Two bits a symbol, the last one lowest, below a single set bit.
using Folded = std::uint64_t;

Folded fold(std::string_view utf8);
inline unsigned size_of(Folded string) { return (std::bit_width(string) - 1) / 2; }

// Without the symbol that has `after` others after it.
inline Folded without(Folded string, unsigned after) {
  const Folded low = (Folded{1} << 2 * after) - 1;
  return (string >> 2 & ~low) | (string & low);
}

class Ball {
 public:
  explicit Ball(EditModel model) : model_(model) {}

  // The strings of these sizes within the radius, each once. They last until the next call.
  std::span<const Folded> around(Folded centre, std::uint32_t radius, keyed::Sizes sizes);
  // About how many there are of all sizes.
  double count(std::uint32_t size, std::uint32_t radius) const;

 private:
  void add_neighbours(Folded string, std::int64_t edits_left, keyed::Sizes sizes);

  EditModel model_;
  std::vector<Folded> strings_;
};

// An algorithm that lists balls, whose strings must fit a word.
SchemeFactory ball_factory(std::string_view algorithm, ShortKeys keys);

}  // namespace nearjoin::index::edit
