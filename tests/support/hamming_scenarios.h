#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "index/kernels/hamming.h"
#include "tests/support/scenario.h"

namespace nearjoin {

enum class Spread : std::uint8_t {
  uniform,
  clustered,  // a quarter of the codes lie around three centres
  biased,     // the low third of the bits are zero, and the rest mostly so
};

inline index::Distance plain_hamming_distance(std::string_view a, std::string_view b) {
  index::Distance distance;
  for (std::size_t at = 0; at < a.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, &a[at], sizeof x);
    std::memcpy(&y, &b[at], sizeof y);
    distance.numerator += std::popcount(x ^ y);
  }
  return distance;
}

inline Scenario hamming_scenario(unsigned bits, unsigned radius, std::string algorithm, Spread spread,
                                 std::size_t rows) {
  const auto flip = [](std::string& code, std::size_t bit) {
    code[bit / 8] ^= static_cast<char>(1 << bit % 8);
  };
  const auto code_near = [=](Dice& dice, std::string code) {
    for (std::size_t flips = dice.pick<std::size_t>({1, radius, radius + 1, dice.below(radius + 3)});
         flips > 0; --flips) {
      flip(code, dice.below(bits));
    }
    return code;
  };
  const auto random_code = [=](Dice& dice) {
    const bool biased = spread == Spread::biased;
    std::string code(words_for(bits) * sizeof(std::uint64_t), '\0');
    for (unsigned bit = biased ? bits / 3 : 0; bit < bits; ++bit) {
      if (dice.one_in(biased ? 4 : 2)) flip(code, bit);
    }
    return code;
  };
  const auto fresh_code = [=](Dice& dice) {
    if (spread != Spread::clustered || !dice.one_in(4)) return random_code(dice);
    Dice centre(dice.below(3));
    return code_near(dice, random_code(centre));
  };
  constexpr const char* kSpreads[] = {"uniform", "clustered", "biased"};
  return {.name = fmt::format("bits{}_radius{}_{}_{}", bits, radius, algorithm,
                              kSpreads[static_cast<int>(spread)]),
          .settings = {.threshold = {radius}, .bits = bits, .algorithm = algorithm},
          .rows = rows,
          .distance = plain_hamming_distance,
          .fresh_value = fresh_code,
          .value_near = code_near,
          .tighter = {radius / 2},
          .looser = {std::min(radius + 1 + radius / 4, bits)},
          .loosest = {bits}};
}

inline std::vector<Scenario> hamming_scenarios() {
  using enum Spread;
  return {
      hamming_scenario(1, 0, "multi_index", uniform, 60),
      hamming_scenario(1, 1, "auto", uniform, 40),
      hamming_scenario(7, 1, "multi_index", uniform, 100),
      hamming_scenario(7, 2, "naive", biased, 60),
      hamming_scenario(16, 0, "auto", biased, 400),
      hamming_scenario(16, 2, "multi_index", uniform, 800),
      hamming_scenario(64, 3, "auto", uniform, 3000),
      hamming_scenario(64, 3, "multi_index", biased, 1000),
      hamming_scenario(64, 8, "multi_index", clustered, 500),
      hamming_scenario(64, 5, "naive", clustered, 400),
      hamming_scenario(100, 6, "multi_index", clustered, 400),
      hamming_scenario(100, 10, "auto", biased, 600),
      hamming_scenario(256, 31, "multi_index", uniform, 600),
      hamming_scenario(256, 12, "auto", clustered, 400),
      hamming_scenario(256, 31, "naive", biased, 300),
      hamming_scenario(20, 2, "ball1", clustered, 150),
      hamming_scenario(20, 3, "ball2", uniform, 150),
      hamming_scenario(100, 5, "splitting", biased, 150),
      hamming_scenario(64, 3, "anchors", clustered, 150),
  };
}

}  // namespace nearjoin
