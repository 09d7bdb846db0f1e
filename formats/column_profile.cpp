#include "formats/column_profile.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/text.h"
#include "formats/hash/hash_digits.h"

namespace nearjoin::formats {

void DistinctCount::add(std::string_view text, std::size_t capacity) {
  const std::uint64_t hash = XXH3_64bits(text.data(), text.size());
  if (std::countl_zero(hash) < static_cast<int>(halvings_)) return;
  hashes_.push_back(hash);
  if (hashes_.size() < 2 * capacity) return;
  compact();
  while (hashes_.size() > capacity) {
    ++halvings_;
    hashes_.erase(std::ranges::upper_bound(hashes_, UINT64_MAX >> halvings_), hashes_.end());
  }
}

void DistinctCount::compact() {
  std::ranges::sort(hashes_);
  const auto repeats = std::ranges::unique(hashes_);
  any_repeat_ |= !repeats.empty();
  hashes_.erase(repeats.begin(), repeats.end());
}

std::uint64_t DistinctCount::count() {
  compact();
  return hashes_.size() << halvings_;
}

void ColumnProfile::add(std::string_view cell, bool is_list, std::size_t capacity) {
  ++filled;
  distinct.add(cell, capacity);
  bytes += cell.size();
  words += 1 + std::ranges::count(cell, ' ');
  lists += is_list ? 1 : 0;
  if (cell.size() > longest) of_longest = 0;
  longest = std::max(longest, cell.size());
  of_longest += cell.size() == longest ? 1 : 0;

  HashNumber digits;
  const auto is_in = [&](Encoding encoding) {
    return cell.size() <= kMaxBits && decode_hash(cell, encoding, digits);
  };
  hex += is_in(Encoding::hex) ? 1 : 0;
  decimal += is_in(Encoding::decimal) ? 1 : 0;
  binary += is_in(Encoding::binary) ? 1 : 0;
  double number = 0;
  const char* const end = cell.data() + cell.size();
  numbers += is_digit(cell.back()) && std::from_chars(cell.data(), end, number).ptr == end ? 1 : 0;
}

// Hashes are all about as long, for only a few have lost a leading zero.
std::optional<Encoding> ColumnProfile::hash_encoding() const {
  if (filled == 0 || (2 * of_longest < filled && 4 * bytes < 3 * longest * filled)) return std::nullopt;
  if (binary == filled && longest >= 32) return Encoding::binary;
  if (decimal == filled) {
    if (longest >= 18) return Encoding::decimal;
    return longest == 16 && hex == filled && filled < 4 ? std::optional(Encoding::hex) : std::nullopt;
  }
  return hex == filled && longest >= 8 ? std::optional(Encoding::hex) : std::nullopt;
}

std::string_view ColumnProfile::kind() const {
  if (filled == 0) return "empty";
  if (hash_encoding()) return "hash";
  if (lists > 0) return "list";
  return numbers == filled ? "number" : "text";
}

}  // namespace nearjoin::formats
