#pragma once

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tests/support/plain_distances.h"

// The cosine and a rule's score as the manual defines them, in whole millionths.
namespace nearjoin {

using Cells = std::map<std::string, std::string>;

inline constexpr std::int64_t kMillion = 1'000'000;

inline std::set<std::string> plain_words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// `weights` are a clause's word_weights, or null.
inline index::Distance plain_cosine(const std::string& a, const std::string& b,
                                    const nlohmann::json& weights) {
  const auto product = [&](const std::set<std::string>& one, const std::set<std::string>& other) {
    __uint128_t sum = 0;
    for (const std::string& word : one) {
      std::uint64_t weight = weights.is_null() ? 1 : weights["others"].get<std::uint64_t>();
      for (const auto& [name, words] : weights.items()) {
        if (words.is_array() && std::count(words.begin(), words.end(), word) > 0) weight = std::stoul(name);
      }
      sum += other.contains(word) ? weight * weight : 0;
    }
    return sum;
  };
  const std::set<std::string> ours = plain_words(a);
  const std::set<std::string> theirs = plain_words(b);
  const __uint128_t shared = product(ours, theirs) * kMillion;
  const __uint128_t lengths = product(ours, ours) * product(theirs, theirs);
  std::uint64_t steps = 0;
  for (std::uint64_t bit = 1 << 19; bit > 0; bit /= 2)
    steps += lengths * (steps + bit) * (steps + bit) <= shared * shared ? bit : 0;
  return {kMillion - steps, kMillion};
}

// Knows the metrics equal, osa by distance, and levenshtein and cosine by similarity.
class PlainScore {
 public:
  PlainScore(const nlohmann::json& score, const Cells& a, const Cells& b) : score_(score), a_(a), b_(b) {}

  // Gives kAnyDistance unless the rows pass.
  index::Distance distance() const {
    std::map<std::string, std::int64_t> earned;
    std::int64_t margin = -millionths(score_["at_least"]);
    std::size_t filled = 0;
    bool are_equal = true;
    for (const nlohmann::json& item : score_["of"]) {
      const std::string field = item["field"];
      margin += earned[field] = weight(item);
      filled += a_.at(field).empty() ? 0 : 1;
      are_equal &= plain_words(a_.at(field)) == plain_words(b_.at(field));
    }
    for (const nlohmann::json& bar : score_.value("and", nlohmann::json::array())) {
      std::int64_t sum = 0;
      for (const std::string field : bar["from"]) sum += earned[field];
      margin = std::min(margin, sum - millionths(bar["at_least"]));
    }
    if (are_equal && (margin >= 0 || filled >= score_.value("or_equal_in", SIZE_MAX))) return {0, 10'000};
    if (margin < 0) return index::kAnyDistance;
    return {static_cast<std::uint64_t>(5000 - 5000 * margin / (margin + 8 * kMillion)), 10'000};
  }

 private:
  static std::int64_t millionths(double number) { return std::llround(number * kMillion); }

  static std::int64_t measure(const nlohmann::json& item, const std::string& a, const std::string& b) {
    const index::Distance found = item["metric"] == "equal" ? plain_equal(a, b)
                                  : item["metric"] == "osa" ? plain_osa(a, b)
                                  : item["metric"] == "levenshtein"
                                      ? plain_levenshtein_share(a, b)
                                      : plain_cosine(a, b, item.value("word_weights", nlohmann::json()));
    return static_cast<std::int64_t>(found.numerator * kMillion / found.denominator);
  }

  static std::int64_t on_curve(const nlohmann::json& item, std::int64_t distance) {
    std::map<std::int64_t, std::int64_t> curve;
    for (const nlohmann::json& point : item.value("by_distance", nlohmann::json()))
      curve[millionths(point[0])] = millionths(point[1]);
    for (const nlohmann::json& point : item.value("by_similarity", nlohmann::json()))
      curve[kMillion - millionths(point[0])] = millionths(point[1]);
    const auto far = curve.lower_bound(distance);
    if (far == curve.begin()) return far->second;
    const auto [at, earned] = *std::prev(far);
    return far == curve.end() ? earned
                              : earned + (far->second - earned) * (distance - at) / (far->first - at);
  }

  std::int64_t weight(const nlohmann::json& item) const {
    const std::string& ours = a_.at(item["field"]);
    const std::string& theirs = b_.at(item["field"]);
    if (ours.empty() || theirs.empty()) return 0;
    std::int64_t distance = measure(item, ours, theirs);
    if (const std::string twin = item.value("or_swapped", "");
        !twin.empty() && !a_.at(twin).empty() && !b_.at(twin).empty())
      distance =
          std::min(distance, std::max(measure(item, ours, b_.at(twin)), measure(item, a_.at(twin), theirs)));
    std::int64_t earned = on_curve(item, distance);
    const nlohmann::json common = item.value("common", nlohmann::json::object());
    for (const auto& [cap, values] : common.items()) {
      for (const std::string value : values)
        earned = value == ours || value == theirs ? std::min(earned, millionths(std::stod(cap))) : earned;
    }
    return earned;
  }

  const nlohmann::json& score_;
  const Cells& a_;
  const Cells& b_;
};

}  // namespace nearjoin
