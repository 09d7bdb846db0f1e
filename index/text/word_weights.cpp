#include "index/text/word_weights.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "index/text/text_parser.h"
#include "index/text/words.h"

namespace nearjoin::index {
namespace {

unsigned weight_in(std::string_view digits) {
  unsigned weight = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), weight);
  if (failure != std::errc{} || end != digits.end() || weight > WordWeights::kHeaviest) {
    refuse(fmt::format("a word's weight is a whole number from 0 to {}, not {}", WordWeights::kHeaviest,
                       excerpt(digits)));
  }
  return weight;
}

class WordParser final : public StringParser {
 public:
  WordParser(const TextRules& rules, std::shared_ptr<const WordWeights> weights, EncodeWords encode)
      : StringParser(rules, /*gives_originals=*/false, Cut::into_words),
        weights_(std::move(weights)),
        encode_(encode) {}

  formats::ParsedValue parse(formats::RawValue raw, std::string& problem) override {
    std::string_view text = raw.text;
    std::size_t room = kMaxValueSize;
    if (raw.kind == formats::RawValue::Kind::absent || !make_comparable(text, rewriter_, room, problem))
      return {};
    find_words(text, found_);
    if (seen_.size() > kFewWords) seen_ = {};  // clearing takes as long as the table is large
    seen_.clear();
    words_.clear();
    for (const std::string_view word : found_) {
      const unsigned weight = weights_ ? weights_->of(word) : 1;
      if (weight > 0 && seen_.emplace(word, true).second) words_.push_back({word, weight});
    }
    value_.clear();
    encode_(words_, value_);
    return {value_};
  }

  std::size_t check(formats::RawValue raw, std::string& problem) override {
    return is_plainly_within_limits(raw) ? 3 * raw.text.size() : parse(raw, problem).value.size();
  }

 private:
  static constexpr std::size_t kFewWords = 1000;

  std::shared_ptr<const WordWeights> weights_;
  EncodeWords encode_;
  std::vector<std::string_view> found_;
  ViewMap<bool> seen_;
  std::vector<WeightedWord> words_;
  std::string value_;
};

}  // namespace

WordWeights::WordWeights(const nlohmann::json& json) {
  constexpr const char* kShape =
      R"(word_weights must be an object such as {"others": 12, "1": ["the", "of"]})";
  if (!json.is_object() || !json.contains("others")) refuse(kShape);
  of_others_ = weight_in(json["others"].dump());
  for (const auto& [name, words] : json.items()) {
    if (name == "others") continue;
    if (!words.is_array() || !std::ranges::all_of(words, &nlohmann::json::is_string)) refuse(kShape);
    const unsigned weight = weight_in(name);
    for (const nlohmann::json& word : words) listed_.emplace(word.get<std::string>(), weight);
  }
}

std::unique_ptr<formats::ValueParser> make_word_parser(const TextRules& rules,
                                                       std::shared_ptr<const WordWeights> weights,
                                                       EncodeWords encode) {
  return std::make_unique<WordParser>(rules, std::move(weights), encode);
}

}  // namespace nearjoin::index
