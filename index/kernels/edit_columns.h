#pragma once

#include <bit>
#include <cstdint>

// The table of distances between prefixes has a row for each code point of one string and a column for each
// of the other. Neighbouring cells differ by one at most, so 64 rows of a column fit in a word or two, and a
// few operations give the next column. A new column rises by one in every row, as the table's first does.
namespace nearjoin::index::edit {

// What a strip of 64 rows hands, in one column, to the strip below. The default is the table's top row.
struct Carry {
  bool rises = true;  // the strip's last cell is more than the cell on its left
  bool falls = false;
  bool half_swap = false;  // it ends the first half of a swap that would save an edit

  int change() const { return int{rises} - int{falls}; }
};

inline bool top_bit(std::uint64_t word) { return word >> 63 != 0; }

inline int count_in_rows(std::uint64_t bits, unsigned rows) {
  return std::popcount(rows < 64 ? bits & ((std::uint64_t{1} << rows) - 1) : bits);
}

// After Myers, "A fast bit-vector algorithm for approximate string matching based on dynamic programming",
// and for swaps Hyyrö, "A bit-vector algorithm for computing Levenshtein and Damerau edit distances".
template <bool kSwaps>
class SubstitutingColumn {
 public:
  // Moves to the next column, whose code point is that of the rows in `matches`.
  Carry advance(std::uint64_t matches, Carry above) {
    std::uint64_t free = matches | std::uint64_t{above.falls};
    std::uint64_t half_swaps = 0;
    if constexpr (kSwaps) {
      half_swaps = matches & ~level_;
      free |= (half_swaps << 1 | std::uint64_t{above.half_swap}) & matches_;
      matches_ = matches;
    }
    level_ = (((free & rises_) + rises_) ^ rises_) | free | falls_;
    const std::uint64_t rises_across = falls_ | ~(level_ | rises_);
    const std::uint64_t falls_across = level_ & rises_;
    const std::uint64_t rises_above = rises_across << 1 | std::uint64_t{above.rises};
    const std::uint64_t falls_above = falls_across << 1 | std::uint64_t{above.falls};
    rises_ = falls_above | ~(level_ | rises_above);
    falls_ = level_ & rises_above;
    return {top_bit(rises_across), top_bit(falls_across), top_bit(half_swaps)};
  }

  // How much more the cell that many rows down is than the one above the strip.
  int change(unsigned rows) const { return count_in_rows(rises_, rows) - count_in_rows(falls_, rows); }

 private:
  std::uint64_t rises_ = ~std::uint64_t{0};  // cells that are more than the one above
  std::uint64_t falls_ = 0;
  std::uint64_t level_ = 0;  // cells that equal the one before them on their diagonal
  std::uint64_t matches_ = 0;
};

// After Hyyrö, "Bit-parallel LCS-length computation revisited". With no substitutions, a cell that does not
// rise falls.
class IndelColumn {
 public:
  Carry advance(std::uint64_t matches, Carry above) {
    const __uint128_t sum = __uint128_t{rises_} + (rises_ & matches) + std::uint64_t{above.falls};
    rises_ = static_cast<std::uint64_t>(sum) | (rises_ & ~matches);
    const bool falls = sum >> 64 != 0;
    return {!falls, falls, false};
  }

  int change(unsigned rows) const { return 2 * count_in_rows(rises_, rows) - static_cast<int>(rows); }

 private:
  std::uint64_t rises_ = ~std::uint64_t{0};
};

}  // namespace nearjoin::index::edit
