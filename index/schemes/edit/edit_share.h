#pragma once

#include <algorithm>

#include "index/kernels/edit_distance.h"
#include "index/schemes/keyed/verifier.h"

namespace nearjoin::index::edit {

// A limit on the edits as a share of the length, which is what a similarity sets.
class EditShare {
 public:
  // A limit below 1 has a denominator of 32 bits at most.
  EditShare(EditModel model, Distance limit)
      : substitutes_(model.substitutes), limit_(limit.numerator < limit.denominator ? limit : Distance{1}) {}

  // The most edits that strings of these sizes can be apart.
  std::uint32_t length(std::uint32_t size, std::uint32_t other_size) const {
    return substitutes_ ? std::max(size, other_size) : size + other_size;
  }
  // The most that are within the limit.
  std::uint32_t most_edits(std::uint32_t size, std::uint32_t other_size) const {
    return limit_.numerator * length(size, other_size) / limit_.denominator;
  }

  keyed::Sizes partners(std::uint32_t size) const {
    const std::uint64_t shorter = limit_.denominator - limit_.numerator;
    const std::uint64_t longer = limit_.denominator + (substitutes_ ? 0 : limit_.numerator);
    if (shorter == 0) return {1, kMaxValueSize};
    return {keyed::as_size((size * shorter + longer - 1) / longer), keyed::as_size(size * longer / shorter)};
  }

  // The most edits between a string and any partner.
  std::uint32_t radius(std::uint32_t size) const { return most_edits(size, partners(size).most); }
  // The fewest code points that a string has for each edit of its radius.
  double stretch_for_an_edit() const {
    return static_cast<double>(limit_.denominator - limit_.numerator) /
           std::max(static_cast<double>(limit_.numerator) * (substitutes_ ? 1 : 2), 0x1p-32);
  }

 private:
  bool substitutes_;
  Distance limit_;
};

}  // namespace nearjoin::index::edit
