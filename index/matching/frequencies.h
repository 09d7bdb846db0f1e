#pragma once

#include <nlohmann/json.hpp>

#include "index/matching/survey.h"

// How often words and values occur, in the form in which a rule freezes it.
namespace nearjoin::index::matching {

// Gives the field's word_weights: for each word, about the bits of surprise at finding it in a row.
nlohmann::json word_weights_of(const Field& field);

// A value's rarity is how many bits more it tells than the average value, when two rows share it.
struct Rarities {
  struct Common {
    std::uint32_t row;  // of the survey; one that has the value
    float rarity;
  };

  explicit Rarities(const Field& field);

  std::vector<Common> common;
  double of_others = 0;
  std::vector<float> of_row;  // infinite unless its value is common
};

}  // namespace nearjoin::index::matching
