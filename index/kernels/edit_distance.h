#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "index/kernels/edit_columns.h"
#include "index/kernels/match_masks.h"

namespace nearjoin::index {

// What counts as one edit, beside inserting or deleting a code point.
struct EditModel {
  bool substitutes = false;
  bool swaps = false;  // of two neighbours; only together with substitutions
};

// One string, made ready to be compared with many by a metric that counts edits of code points. Strings are
// valid UTF-8. Keep one and assign to it: that allocates nothing.
class EditPattern {
 public:
  explicit EditPattern(EditModel model) : model_(model) {}

  // The text must outlive the calls of `distance` that follow.
  void assign(std::string_view utf8);

  // Returns nothing if the distance is past the limit. Takes about length * (1 + min(distance, limit) / 64)
  // steps, and may throw Cancelled.
  std::optional<std::uint32_t> distance(std::string_view utf8, std::uint32_t limit) {
    const std::uint64_t found = measure(utf8, limit);
    if (found > limit) return std::nullopt;
    return found;
  }

 private:
  // These give the distance or, if that is past the limit, any number that is too.
  std::uint64_t measure(std::string_view utf8, std::uint64_t limit);
  template <class Column>
  std::uint64_t measure_by(std::string_view utf8, std::uint64_t limit);
  template <class Column>
  std::uint64_t measure_long(std::string_view utf8, std::uint64_t limit);
  template <class Column>
  std::uint64_t measure_in_band(std::uint64_t limit);

  EditModel model_;
  std::string_view text_;
  std::uint32_t length_ = 0;  // in code points
  MatchMasks masks_;          // of the whole text if it fits, else of the strip at hand

  // Room for comparing a text that does not fit. There are no more rows than columns.
  std::vector<char32_t> rows_;
  std::vector<char32_t> columns_;
  std::vector<edit::Carry> carries_;  // by column
};

}  // namespace nearjoin::index
