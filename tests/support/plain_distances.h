#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "index/kernels/jaccard.h"
#include "index/model/distance.h"

// The distances by their definitions, sharing no code with the kernels.
namespace nearjoin {

inline std::u32string plain_code_points(std::string_view utf8) {
  std::u32string code_points;
  code_points.reserve(utf8.size());
  for (const unsigned char byte : utf8) {
    const int ones = std::countl_one(byte);
    if (ones != 1) code_points.push_back(0);
    code_points.back() = code_points.back() << 6 | (byte & (0x7fU >> ones));
  }
  return code_points;
}

// Fills the whole table, keeping its last three rows. Every other edit costs 1.
inline index::Distance plain_edits(std::string_view utf8, std::string_view other_utf8,
                                   std::uint32_t substitution_cost, bool swaps) {
  const std::u32string a = plain_code_points(utf8);
  const std::u32string b = plain_code_points(other_utf8);
  const std::size_t width = b.size() + 1;
  std::vector<std::uint32_t> cells(3 * width);
  std::uint32_t* row = cells.data();
  std::uint32_t* above = row + width;
  std::uint32_t* two_above = above + width;
  for (std::size_t j = 0; j < width; ++j) row[j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t j = 1; j < width; ++j) {
      std::uint32_t best = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : substitution_cost);
      best = std::min(best, std::min(above[j], row[j - 1]) + 1);
      if (swaps && i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, two_above[j - 2] + 1);
      }
      row[j] = best;
    }
  }
  return {row[b.size()]};
}

inline index::Distance plain_levenshtein(std::string_view a, std::string_view b) {
  return plain_edits(a, b, 1, false);
}
inline index::Distance plain_osa(std::string_view a, std::string_view b) {
  return plain_edits(a, b, 1, true);
}
inline index::Distance plain_indel(std::string_view a, std::string_view b) {
  return plain_edits(a, b, 2, false);
}

// Under a similarity, the edits count as a share of the length. Neither string is empty.
inline index::Distance plain_levenshtein_share(std::string_view a, std::string_view b) {
  return {plain_levenshtein(a, b).numerator,
          std::max(plain_code_points(a).size(), plain_code_points(b).size())};
}
inline index::Distance plain_osa_share(std::string_view a, std::string_view b) {
  return {plain_osa(a, b).numerator, std::max(plain_code_points(a).size(), plain_code_points(b).size())};
}
inline index::Distance plain_indel_share(std::string_view a, std::string_view b) {
  return {plain_indel(a, b).numerator, plain_code_points(a).size() + plain_code_points(b).size()};
}

inline index::Distance plain_jaro_winkler(std::string_view utf8, std::string_view other_utf8) {
  const std::u32string a = plain_code_points(utf8);
  const std::u32string b = plain_code_points(other_utf8);
  const std::size_t window = std::max<std::size_t>({a.size() / 2, b.size() / 2, 1}) - 1;
  std::u32string matched;
  std::vector<bool> is_taken(b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = i - std::min(i, window); j <= i + window && j < b.size(); ++j) {
      if (is_taken[j] || a[i] != b[j]) continue;
      is_taken[j] = true;
      matched += a[i];
      break;
    }
  }
  const std::uint64_t m = matched.size();
  if (m == 0) return {1};
  std::uint64_t out_of_order = 0;
  for (std::size_t j = 0, next = 0; j < b.size(); ++j) {
    if (is_taken[j] && b[j] != matched[next++]) ++out_of_order;
  }
  const std::uint64_t whole = 3 * a.size() * b.size() * m;
  const std::uint64_t jaro = m * m * (a.size() + b.size()) + (m - out_of_order / 2) * a.size() * b.size();
  const std::uint64_t prefix = std::min<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4);
  const std::uint64_t bonus = 10 * jaro > 7 * whole ? prefix * (whole - jaro) : 0;
  return {10 * (whole - jaro) - bonus, 10 * whole};
}

inline index::Distance plain_equal(std::string_view a, std::string_view b) { return {a == b ? 0U : 1U}; }

// Neither set is empty.
inline index::Distance plain_jaccard(std::string_view a, std::string_view b) {
  constexpr std::size_t kToken = sizeof(index::TokenHash);
  std::uint32_t shared = 0;
  for (std::size_t i = 0; i < a.size(); i += kToken) {
    for (std::size_t j = 0; j < b.size(); j += kToken) {
      if (a[i] == b[j] && a.substr(i, kToken) == b.substr(j, kToken)) ++shared;
    }
  }
  const std::uint32_t all = (a.size() + b.size()) / kToken - shared;
  return {all - shared, all};
}

}  // namespace nearjoin
