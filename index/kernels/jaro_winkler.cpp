#include "index/kernels/jaro_winkler.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/cancellation.h"
#include "index/model/fraction.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

constexpr std::uint32_t kShort = MatchMasks::kCapacity;
constexpr std::uint32_t kNowhere = UINT32_MAX;

void poll_at(std::uint32_t place) {
  if (place % (1 << 16) == 0) stop_if_cancelled();
}

std::uint32_t common_prefix(std::string_view a, std::string_view b) {
  std::uint32_t count = 0;
  for (std::size_t in_a = 0, in_b = 0; count < kLongestWinklerPrefix && in_a < a.size() && in_b < b.size();
       ++count) {
    if (next_code_point(a, in_a) != next_code_point(b, in_b)) break;
  }
  return count;
}

}  // namespace

void JaroWinklerPattern::assign(std::string_view utf8) {
  text_ = utf8;
  length_ = count_code_points(utf8);
  next_.clear();
  masks_.clear();
  if (length_ > kShort) return;
  for (std::size_t at = 0; at < utf8.size();) masks_.append(next_code_point(utf8, at));
}

Distance JaroWinklerPattern::distance(std::string_view utf8) {
  const std::uint32_t length = count_code_points(utf8);
  const std::uint32_t longer = std::max(length, length_);
  const std::uint32_t window = std::max(longer / 2, 1U) - 1;
  const Matches matches = longer <= kShort ? match_short(utf8, window) : match_long(utf8, window);
  if (matches.count == 0) return {1};

  // Jaro's distance is the mean of three shares: what each string has left over, and the transpositions.
  const std::uint64_t product = std::uint64_t{length} * length_;
  const std::uint64_t left_over = 2 * product - std::uint64_t{matches.count} * (length + length_);
  Fraction found{__uint128_t{left_over} * matches.count + __uint128_t{product} * (matches.out_of_order / 2),
                 __uint128_t{product} * matches.count * 3};
  if (found.numerator == 0) return {};
  if (found.numerator * kWinklerCutoff.denominator < found.denominator * kWinklerCutoff.numerator)
    found = {found.numerator * (10 - common_prefix(text_, utf8)), found.denominator * 10};
  if (found.denominator > UINT64_MAX) return rounded_up(found, UINT64_MAX);
  return {static_cast<std::uint64_t>(found.numerator), static_cast<std::uint64_t>(found.denominator)};
}

JaroWinklerPattern::Matches JaroWinklerPattern::match_short(std::string_view utf8,
                                                            std::uint32_t window) const {
  // For each match, all the places that its code point has in the text.
  std::array<std::uint64_t, kShort> places;
  Matches matches;
  std::uint64_t taken = 0;
  std::uint64_t in_reach = (std::uint64_t{2} << window) - 1;
  for (std::size_t at = 0, place = 0; at < utf8.size(); ++place) {
    places[matches.count] = masks_[next_code_point(utf8, at)];
    const std::uint64_t free = places[matches.count] & in_reach & ~taken;
    taken |= free & -free;
    matches.count += free != 0 ? 1 : 0;
    in_reach = in_reach << 1 | (place < window ? 1 : 0);
  }
  for (std::uint32_t i = 0; taken != 0; ++i, taken &= taken - 1)
    matches.out_of_order += (places[i] & taken & -taken) == 0 ? 1 : 0;
  return matches;
}

void JaroWinklerPattern::link_occurrences() {
  first_ = {};
  next_.resize(length_);
  std::size_t at = text_.size();
  for (std::uint32_t place = length_; place-- > 0;) {
    UChar32 point = 0;
    U8_PREV_UNSAFE(text_, at, point);
    next_[place] = std::exchange(first_.try_emplace(point, kNowhere).first->second, place);
  }
}

// The window only moves on, so each code point's places are taken or passed in their order.
JaroWinklerPattern::Matches JaroWinklerPattern::match_long(std::string_view utf8, std::uint32_t window) {
  if (next_.empty()) link_occurrences();
  first_free_ = first_;
  is_taken_.assign(length_, false);
  matched_.clear();
  std::size_t at = 0;
  for (std::uint32_t place = 0; at < utf8.size(); ++place) {
    poll_at(place);
    const char32_t point = next_code_point(utf8, at);
    const auto list = first_free_.find(point);
    if (list == first_free_.end()) continue;
    std::uint32_t& free = list->second;
    while (free != kNowhere && free + window < place) free = next_[free];
    if (free > place + window) continue;
    is_taken_[free] = true;
    matched_.push_back(point);
    free = next_[free];
  }

  Matches matches;
  at = 0;
  for (std::uint32_t place = 0; matches.count < matched_.size(); ++place) {
    const char32_t point = next_code_point(text_, at);
    if (is_taken_[place]) matches.out_of_order += point != matched_[matches.count++] ? 1 : 0;
  }
  return matches;
}

}  // namespace nearjoin::index
