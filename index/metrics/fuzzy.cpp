// fuzzy: each word looks for its counterpart in the other text, which may be mistyped, abbreviated, or
// written as two. A word that only one text has costs little, since people leave things out. It costs much if
// the other text has a word of its own too, since that is how siblings differ: "John Lee" and "Mary Lee", or
// "12 Elm Street" and "14 Elm Street".
//
// A value is its words in order, each after its weight.

#include "base/coding.h"
#include "index/kernels/word_likeness.h"
#include "index/metrics/common.h"
#include "index/metrics/weighted.h"
#include "index/schemes/keyed/key_generator.h"
#include "index/schemes/keyed/unsketched_verifier.h"
#include "index/text/word_weights.h"

namespace nearjoin::index {
namespace {

// What a unit of weight costs, in percent of what it earns when it is shared.
constexpr std::uint64_t kCostOfConflict = 120;
constexpr std::uint64_t kCostOfOmission = 30;
constexpr std::uint64_t kCostOfDoubt = 25;  // for each side, on the part that a counterpart does not earn

constexpr unsigned kWhole = 100;
// Among more pairs of words than this that have no equal, none is tried.
constexpr std::size_t kMostPairsTried = 1024;

// A short number counts twice, and a longer code three times.
void encode(std::span<const WeightedWord> words, std::string& value) {
  for (const auto [text, weight] : words) {
    put_number(value, !has_digit(text) ? weight : text.size() < 5 ? 2 * weight : 3 * weight);
    put_bytes(value, text);
  }
}

struct Side {
  struct Word {
    std::string_view text;
    std::uint64_t weight = 0;
    unsigned found = 0;    // in percent
    bool is_idle = false;  // it only repeats a part of a code
  };

  void assign(std::string_view value) {
    words.clear();
    for (Decoder decoder(value); !decoder.done();) {
      const std::uint64_t weight = decoder.number();
      words.push_back({decoder.bytes(), weight});
    }
  }

  void list_open() {
    open.clear();
    for (Word& word : words) {
      if (word.found == 0) open.push_back(&word);
    }
  }

  // Finds our open words that the other side writes as several.
  void find_split_words(Side& other) {
    for (Word* word : open) {
      for (auto first = other.words.begin(); first != other.words.end(); ++first) {
        std::string_view rest = word->text;
        auto end = first;
        for (; end != other.words.end() && rest.starts_with(end->text); ++end)
          rest.remove_prefix(end->text.size());
        if (!rest.empty()) continue;
        word->found = kWhole;
        for (auto part = first; part != end; ++part) part->found = kWhole;
      }
    }
  }

  // Finds our open words in codes that both sides have, as "dsc" and "w170" are in "dscw170r".
  void find_in_own_codes() {
    for (const Word& code : words) {
      if (code.found != kWhole || code.text.size() < 5 || !has_digit(code.text)) continue;
      for (Word* word : open) {
        if (word->text.size() >= 3 && code.text.find(word->text) != std::string_view::npos)
          word->is_idle = true;
      }
    }
  }

  // These are weights times percent.
  struct Sums {
    std::uint64_t found = 0;
    std::uint64_t doubted = 0;
    std::uint64_t missed = 0;
  };

  Sums sums() const {
    Sums sums;
    for (const Word& word : words) {
      if (word.is_idle && word.found == 0) continue;
      sums.found += word.weight * word.found;
      (word.found > 0 ? sums.doubted : sums.missed) += word.weight * (kWhole - word.found);
    }
    return sums;
  }

  std::vector<Word> words;
  std::vector<Word*> open;  // those without an equal
};

class FuzzyVerifier final : public keyed::UnsketchedVerifier {
 public:
  std::uint32_t size_of(std::string_view value) const override { return keyed::as_size(value.size()); }

  void set_query(std::string_view query) override {
    query_.assign(query);
    if (in_query_.size() > kMostPairsTried) in_query_ = {};  // clearing takes as long as the table is large
    in_query_.clear();
    for (Side::Word& word : query_.words) in_query_.emplace(word.text, &word);
  }

  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    other_.assign(value);
    find_counterparts();
    const Side::Sums ours = query_.sums();
    const Side::Sums theirs = other_.sums();
    const auto [conflict, most_missed] = std::minmax(ours.missed, theirs.missed);
    const std::uint64_t cost = kCostOfConflict * conflict + kCostOfOmission * (most_missed - conflict) +
                               kCostOfDoubt * (ours.doubted + theirs.doubted);
    const Distance found{cost, cost + kWhole * std::min(ours.found, theirs.found)};
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double size, Distance /*limit*/) const override { return 100 + 10 * size; }

  std::string example(std::uint32_t size, std::mt19937_64& random) const override {
    std::string value;
    encode(std::array{WeightedWord{Verifier::example(size, random), 1}}, value);
    return value;
  }

 private:
  void find_counterparts() {
    for (Side::Word& word : query_.words) word = {word.text, word.weight};
    for (Side::Word& word : other_.words) {
      if (const auto equal = in_query_.find(word.text); equal != in_query_.end())
        word.found = equal->second->found = kWhole;
    }
    query_.list_open();
    other_.list_open();
    if (query_.open.size() * other_.open.size() > kMostPairsTried ||
        query_.words.size() * other_.words.size() > 16 * kMostPairsTried)
      return;
    query_.find_in_own_codes();
    other_.find_in_own_codes();
    query_.find_split_words(other_);
    other_.find_split_words(query_);
    for (Side::Word* ours : query_.open) {
      for (Side::Word* theirs : other_.open) {
        const unsigned percent = likeness_.percent(ours->text, theirs->text);
        ours->found = std::max(ours->found, percent);
        theirs->found = std::max(theirs->found, percent);
      }
    }
  }

  Side query_;
  Side other_;
  ViewMap<Side::Word*> in_query_;
  WordLikeness likeness_;
};

}  // namespace

const Metric kFuzzy{
    .name = "fuzzy",
    .summary = "names, titles and addresses, word by word",
    .settings = {&kSimilaritySetting, &kIgnoreSetting, &kSynonymsSetting, &kWordWeightsSetting},
    .values = formats::ValueKind::text_or_array,
    .parser =
        [](const Settings& settings, bool /*gives_originals*/) {
          return make_word_parser(settings.text, settings.word_weights.weights, encode);
        },
    .verifier = [](const Settings&) -> std::unique_ptr<keyed::Verifier> {
      return std::make_unique<FuzzyVerifier>();
    },
    .schemes = [] { return std::vector{keyed::naive()}; },
};

}  // namespace nearjoin::index
