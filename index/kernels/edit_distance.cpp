#include "index/kernels/edit_distance.h"

#include <algorithm>
#include <limits>

#include "base/cancellation.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

constexpr std::uint64_t kFar = std::numeric_limits<std::uint64_t>::max();
constexpr unsigned kStrip = MatchMasks::kCapacity;
constexpr std::size_t kLongText = 1024;  // bytes; callers poll between some thousand shorter ones

// Removes the code points with which both start or both end, which changes none of the distances.
void strip_common_ends(std::string_view& a, std::string_view& b) {
  std::size_t prefix = std::ranges::mismatch(a, b).in1 - a.begin();
  while (prefix < a.size() && U8_IS_TRAIL(a[prefix])) --prefix;
  a.remove_prefix(prefix);
  b.remove_prefix(prefix);

  std::size_t suffix = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  while (suffix > 0 && U8_IS_TRAIL(a[a.size() - suffix])) --suffix;
  a.remove_suffix(suffix);
  b.remove_suffix(suffix);
}

}  // namespace

void EditPattern::assign(std::string_view utf8) {
  text_ = utf8;
  masks_.clear();
  std::size_t position = 0;
  while (position < utf8.size() && masks_.size() < kStrip) masks_.append(next_code_point(utf8, position));
  length_ = masks_.size() + count_code_points(utf8.substr(position));
}

std::uint64_t EditPattern::measure(std::string_view utf8, std::uint64_t limit) {
  // A code point has at least one byte, so most strings need no counting.
  if (utf8.size() + limit < length_) return kFar;
  if (utf8.size() > length_ + limit && count_code_points(utf8) > length_ + limit) return kFar;
  if (!model_.substitutes) return measure_by<edit::IndelColumn>(utf8, limit);
  if (model_.swaps) return measure_by<edit::SubstitutingColumn<true>>(utf8, limit);
  return measure_by<edit::SubstitutingColumn<false>>(utf8, limit);
}

template <class Column>
std::uint64_t EditPattern::measure_by(std::string_view utf8, std::uint64_t limit) {
  if (length_ > kStrip) return measure_long<Column>(utf8, limit);
  if (utf8.size() > kLongText) stop_if_cancelled();
  Column column;
  std::int64_t top = 0;
  for (std::size_t position = 0; position < utf8.size(); ++top) {
    column.advance(masks_[next_code_point(utf8, position)], {});
  }
  return top + column.change(length_);
}

// Doubles the band until it holds the answer, so that near strings are quick whatever the limit.
template <class Column>
[[gnu::noinline]] std::uint64_t EditPattern::measure_long(std::string_view utf8, std::uint64_t limit) {
  stop_if_cancelled();
  std::string_view text = text_;
  strip_common_ends(text, utf8);
  decode_utf8(text, rows_);
  decode_utf8(utf8, columns_);
  if (rows_.size() > columns_.size()) rows_.swap(columns_);
  const std::uint64_t excess = columns_.size() - rows_.size();
  if (excess > limit) return kFar;
  for (std::uint64_t tried = excess + kStrip; tried < limit; tried *= 2) {
    const std::uint64_t found = measure_in_band<Column>(tried);
    if (found <= tried) return found;
  }
  return measure_in_band<Column>(limit);
}

// Goes down the table a strip at a time, through the columns that an alignment within the limit can reach
// (Ukkonen's band). Cells outside count as rising, which is never too little. It follows the diagonal that
// ends in the answer, since no diagonal ever falls.
template <class Column>
std::uint64_t EditPattern::measure_in_band(std::uint64_t limit) {
  const std::size_t excess = columns_.size() - rows_.size();
  const std::size_t margin = (limit - excess) / 2 + 1;  // a swap looks one column further back
  carries_.assign(columns_.size(), {});
  std::uint64_t diagonal = excess;
  for (std::size_t top = 0; top < rows_.size() && diagonal <= limit; top += kStrip) {
    stop_if_cancelled();
    const std::size_t bottom = std::min(top + kStrip, rows_.size());
    masks_.clear();
    for (std::size_t row = top; row < bottom; ++row) masks_.append(rows_[row]);

    Column column;
    const auto sweep = [&](std::size_t from, std::size_t to) {
      for (std::size_t i = from; i < to; ++i) carries_[i] = column.advance(masks_[columns_[i]], carries_[i]);
    };
    // The diagonal's next cell is reached along the row above the strip, and then down a column.
    for (std::size_t i = top + excess; i < bottom + excess; ++i) diagonal += carries_[i].change();
    sweep(top - std::min(top, margin), bottom + excess);
    diagonal += column.change(masks_.size());
    sweep(bottom + excess, std::min(bottom + excess + margin, columns_.size()));
  }
  return diagonal;
}

}  // namespace nearjoin::index
