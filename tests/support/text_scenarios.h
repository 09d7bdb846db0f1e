#pragma once

#include <fmt/core.h>

#include <set>

#include "index/kernels/jaccard.h"
#include "index/metrics/registry.h"
#include "tests/support/plain_distances.h"
#include "tests/support/scenario.h"

namespace nearjoin {

using Alphabet = std::vector<std::string>;

inline const Alphabet kBases{"A", "C", "G", "T"};
inline const Alphabet kSkewed{"e", "e", "e", "e", "t", "t", "a", "é", "ж", "E"};
inline const Alphabet kScripts{"a", "b", "c", "d", "x", "y", " ", "ß", "é", "ж", "λ", "中", "文", "😀", "𝄞"};

inline DistanceFunction plain_distance(const index::Metric* metric) {
  return metric == &index::kLevenshtein ? plain_levenshtein
         : metric == &index::kOsa       ? plain_osa
         : metric == &index::kIndel     ? plain_indel
                                        : plain_jaccard;
}

// Strings of 1 to `longest` code points.
inline Scenario edit_scenario(const index::Metric* metric, unsigned radius, std::string algorithm,
                              const Alphabet& alphabet, std::size_t longest, std::size_t rows) {
  const auto fresh = [=](Dice& dice) {
    std::string text;
    for (std::size_t left = 1 + dice.below(longest); left > 0; --left) text += dice.pick(alphabet);
    return text;
  };
  const auto near = [=](Dice& dice, const std::string& text) {
    Alphabet points;
    for (const char byte : text) ((byte & 0xc0) == 0x80 ? points.back() : points.emplace_back()) += byte;
    for (auto edits = dice.pick<std::size_t>({1, radius, radius + 1}); edits > 0; --edits) {
      const auto at = points.begin() + static_cast<std::ptrdiff_t>(dice.below(points.size() + 1));
      const std::size_t kind = points.size() < 2 || at == points.end() ? 0 : dice.below(4);
      if (kind == 0) points.insert(at, dice.pick(alphabet));
      if (kind == 1) points.erase(at);
      if (kind == 2) *at = dice.pick(alphabet);
      if (kind == 3) std::iter_swap(at, at == points.begin() ? at + 1 : at - 1);
    }
    return std::accumulate(points.begin(), points.end(), std::string());
  };
  return {.name = fmt::format("{}{}_{}_{}of{}", metric->name, radius, algorithm, longest, alphabet.size()),
          .settings = {.metric = metric, .threshold = {radius}, .algorithm = algorithm},
          .rows = rows,
          .distance = plain_distance(metric),
          .fresh_value = fresh,
          .value_near = near,
          .tighter = {radius / 2},
          .looser = {radius + 1},
          .loosest = {static_cast<std::uint32_t>(4 * longest)}};
}

inline DistanceFunction plain_share(const index::Metric* metric) {
  return metric == &index::kLevenshtein ? plain_levenshtein_share
         : metric == &index::kOsa       ? plain_osa_share
         : metric == &index::kIndel     ? plain_indel_share
                                        : plain_jaro_winkler;
}

// Strings under a similarity. The edits that make one from another suit its length.
inline Scenario similar_scenario(const index::Metric* metric, unsigned percent, const std::string& algorithm,
                                 const Alphabet& alphabet, std::size_t longest, std::size_t rows) {
  Scenario scenario = edit_scenario(metric, 0, algorithm, alphabet, longest, rows);
  scenario.name = fmt::format("{}{}pc_{}_{}of{}", metric->name, percent, algorithm, longest, alphabet.size());
  scenario.settings.similarity = percent / 100.0;
  scenario.settings.threshold = index::threshold_of_similarity(scenario.settings.similarity);
  scenario.distance = plain_share(metric);
  scenario.value_near = [=](Dice& dice, const std::string& text) {
    const std::size_t edits = plain_code_points(text).size() * (100 - percent) * dice.pick({1, 2}) / 100;
    return edit_scenario(metric, edits, algorithm, alphabet, longest, rows).value_near(dice, text);
  };
  scenario.tighter = {100 - percent, 200};
  scenario.looser = {120 - percent, 120};
  scenario.loosest = {1};
  return scenario;
}

// The values near one are an edit away, so many have its size and most of its bytes.
inline Scenario equal_scenario(const std::string& algorithm, std::size_t rows) {
  Scenario scenario = edit_scenario(&index::kEqual, 0, algorithm, kSkewed, 8, rows);
  scenario.distance = plain_equal;
  return scenario;
}

inline index::TokenHash numbered_token(std::uint64_t number) {
  return {(number + 1) * 0x9e3779b97f4a7c15, (number + 1) * 0xd6e8feb86659fd93 >> 20};
}

inline std::string set_of(const std::set<index::TokenHash>& tokens) {
  std::string set;
  for (const index::TokenHash& token : tokens)
    set.append(reinterpret_cast<const char*>(&token), sizeof token);
  return set;
}

// Sets of 1 to `largest` tokens, of which the first ones of the universe are far more common than the last.
inline Scenario set_scenario(unsigned percent, std::string algorithm, std::size_t universe,
                             std::size_t largest, std::size_t rows) {
  const auto draw = [=](Dice& dice) { return numbered_token(dice.below(1 + dice.below(universe))); };
  const auto fresh = [=](Dice& dice) {
    std::set<index::TokenHash> tokens;
    for (std::size_t left = 1 + dice.below(largest); left > 0; --left) tokens.insert(draw(dice));
    return set_of(tokens);
  };
  const auto near = [=](Dice& dice, const std::string& set) {
    std::vector<index::TokenHash> tokens(index::token_count(set));
    std::memcpy(tokens.data(), set.data(), set.size());
    const std::size_t allowed = tokens.size() * (100 - percent) / 100;
    const std::size_t adds_one_in = dice.pick({1, 2, 1000});
    for (auto changes = dice.pick<std::size_t>({1, allowed, allowed + 1}); changes > 0; --changes) {
      if (tokens.size() < 2 || dice.one_in(adds_one_in)) {
        tokens.push_back(draw(dice));
      } else {
        tokens.erase(tokens.begin() + static_cast<std::ptrdiff_t>(dice.below(tokens.size())));
      }
    }
    return set_of({tokens.begin(), tokens.end()});
  };
  const double similarity = percent / 100.0;
  return {.name = fmt::format("jaccard{}_{}_{}of{}", percent, algorithm, largest, universe),
          .settings = {.metric = &index::kJaccard,
                       .threshold = index::threshold_of_similarity(similarity),
                       .similarity = similarity,
                       .algorithm = algorithm},
          .rows = rows,
          .distance = plain_jaccard,
          .fresh_value = fresh,
          .value_near = near,
          .tighter = {100 - percent, 200},
          .looser = {120 - percent, 120},
          .loosest = {1}};
}

inline std::vector<Scenario> text_scenarios() {
  return {
      edit_scenario(&index::kLevenshtein, 2, "auto", kScripts, 16, 250),
      edit_scenario(&index::kOsa, 1, "subsequence", kSkewed, 12, 150),
      edit_scenario(&index::kIndel, 3, "splitting", kScripts, 24, 100),
      edit_scenario(&index::kLevenshtein, 1, "anchors", kBases, 14, 100),
      edit_scenario(&index::kOsa, 2, "naive", kSkewed, 20, 60),
      similar_scenario(&index::kJaroWinkler, 90, "overlap", kScripts, 14, 150),
      similar_scenario(&index::kOsa, 80, "subsequence", kScripts, 14, 100),
      similar_scenario(&index::kLevenshtein, 90, "splitting", kBases, 120, 50),
      equal_scenario("hash", 200),
      equal_scenario("naive", 60),
      set_scenario(80, "auto", 400, 20, 300),
      set_scenario(50, "prefix", 2000, 12, 150),
      set_scenario(50, "bitmap", 300, 40, 150),
      set_scenario(75, "splitting", 5000, 90, 100),  // the larger ones are stored apart from their ids
  };
}

}  // namespace nearjoin
