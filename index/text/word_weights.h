#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "base/text_map.h"
#include "formats/row/value_parser.h"
#include "index/text/rules.h"

namespace nearjoin::index {

// How much each word counts when two texts are compared. They are frozen, so that a pair's measure depends on
// its two texts alone.
class WordWeights {
 public:
  static constexpr unsigned kHeaviest = 32;

  // Reads an object such as {"others": 12, "1": ["the", "of"], "0": ["ltd"]}. Throws bad_request.
  explicit WordWeights(const nlohmann::json& json);

  // The word is normalised.
  unsigned of(std::string_view word) const {
    const auto found = listed_.find(word);
    return found == listed_.end() ? of_others_ : found->second;
  }

 private:
  TextMap<std::uint8_t> listed_;
  unsigned of_others_ = 1;
};

struct WeightedWord {
  std::string_view text;
  unsigned weight = 0;
};

// Appends the value of some words.
using EncodeWords = void (*)(std::span<const WeightedWord> words, std::string& value);

// Makes a parser that cuts a text, or an array as it is written, into words. It leaves out repeats, and words
// that weigh nothing. Without weights, each word weighs 1.
std::unique_ptr<formats::ValueParser> make_word_parser(const TextRules& rules,
                                                       std::shared_ptr<const WordWeights> weights,
                                                       EncodeWords encode);

}  // namespace nearjoin::index
