#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace nearjoin::index {

// Bitmaps laid out so that one query is compared with many at once. Each has an allowance, and two are near
// if they differ in no more bits than their allowances add up to.
class BitmapTile {
 public:
  static constexpr unsigned kLanes = 32;
  static constexpr unsigned kMostWords = 31;  // so that a kernel can count in bytes

  // One word of each of kLanes bitmaps.
  struct alignas(64) Row {
    std::uint64_t lanes[kLanes];  // NOLINT(*-avoid-c-arrays): kernels load it as vectors
  };

  // Makes room for `count` bitmaps, each of which must then be set.
  void reset(std::size_t count, unsigned words);
  void set(std::size_t position, const std::uint64_t* bitmap, std::uint32_t allowance) {
    Row* group = &rows_[position / kLanes * (words_ + 1)];
    group[0].lanes[position % kLanes] = -std::uint64_t{allowance};
    for (unsigned word = 0; word < words_; ++word) group[word + 1].lanes[position % kLanes] = bitmap[word];
  }

  // A group of kLanes bitmaps is a row of their negated allowances, and then a row for each word.
  std::span<const Row> rows() const { return rows_; }
  unsigned words() const { return words_; }

 private:
  std::vector<Row> rows_;
  unsigned words_ = 0;
};

// Appends, in order, the positions of the bitmaps that are near the query.
using BitmapScan = void(const BitmapTile& tile, const std::uint64_t* query, std::uint32_t allowance,
                        std::vector<std::uint32_t>& out);

struct BitmapKernel {
  std::string_view name;
  BitmapScan* scan;
};

// The kernels that this processor can run, fastest first. The last is portable.
std::span<const BitmapKernel> bitmap_kernels();

}  // namespace nearjoin::index
