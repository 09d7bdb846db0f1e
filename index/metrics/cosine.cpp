// cosine: each text is a vector with the weight of each of its words, and their similarity is the cosine of
// the angle between them, rounded down to six decimals.
//
// A value lists its words heaviest first. If the first word that two values share has less than the
// threshold's part of either vector's length from it on, they cannot match. So a value's keys are the words
// before that.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <cstring>

#include "index/metrics/common.h"
#include "index/metrics/weighted.h"
#include "index/schemes/keyed/key_generator.h"
#include "index/schemes/keyed/unsketched_verifier.h"
#include "index/text/word_weights.h"

namespace nearjoin::index {
namespace {

using Word = __uint128_t;  // its weight in the top byte, and its hash in the rest
constexpr unsigned kHashBits = 120;
constexpr std::uint64_t kSteps = 1'000'000;

std::size_t count_words(std::string_view value) { return value.size() / sizeof(Word); }

Word word_at(std::string_view value, std::size_t place) {
  Word word = 0;
  std::memcpy(&word, value.data() + place * sizeof word, sizeof word);
  return word;
}

std::uint64_t square_of(Word word) {
  const auto weight = static_cast<std::uint64_t>(word >> kHashBits);
  return weight * weight;
}

std::uint64_t squared_length(std::string_view value) {
  std::uint64_t sum = 0;
  for (std::size_t place = 0; place < count_words(value); ++place) sum += square_of(word_at(value, place));
  return sum;
}

void encode(std::span<const WeightedWord> words, std::string& value) {
  thread_local std::vector<Word> sorted;
  sorted.clear();
  for (const auto [text, weight] : words) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    sorted.push_back(Word{weight} << kHashBits | Word{hash.high64 >> 8} << 64 | hash.low64);
  }
  std::ranges::sort(sorted, std::greater());
  value.append(reinterpret_cast<const char*>(sorted.data()), sorted.size() * sizeof(Word));
}

// Floating point finds the cosine to within a step, and integers settle it.
std::uint64_t cosine_in_steps(std::uint64_t product, Word squared_lengths) {
  const Word most = Word{product} * product * kSteps * kSteps;
  auto steps = static_cast<std::uint64_t>(static_cast<double>(product * kSteps) /
                                          std::sqrt(static_cast<double>(squared_lengths))) +
               1;
  while (squared_lengths * steps * steps > most) --steps;
  return steps;
}

class CosineVerifier final : public keyed::UnsketchedVerifier {
 public:
  std::uint32_t size_of(std::string_view value) const override { return keyed::as_size(count_words(value)); }

  void set_query(std::string_view query) override {
    query_ = query;
    squared_length_ = squared_length(query);
  }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    std::uint64_t product = 0;
    for (std::size_t i = 0, j = 0; i < count_words(query_) && j < count_words(value);) {
      const Word ours = word_at(query_, i);
      const Word theirs = word_at(value, j);
      product += ours == theirs ? square_of(ours) : 0;
      i += ours >= theirs ? 1 : 0;
      j += theirs >= ours ? 1 : 0;
    }
    const Distance found{kSteps - cosine_in_steps(product, Word{squared_length_} * squared_length(value)),
                         kSteps};
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double size, Distance /*limit*/) const override { return 20 + 5 * size; }

  std::string example(std::uint32_t size, std::mt19937_64& random) const override {
    std::vector<std::string> texts;
    while (texts.size() < size) texts.push_back(Verifier::example(4, random) + std::to_string(texts.size()));
    std::vector<WeightedWord> words;
    for (const std::string& text : texts) words.push_back({text, 1});
    std::string value;
    encode(words, value);
    return value;
  }

 private:
  std::string_view query_;
  std::uint64_t squared_length_ = 0;
};

class HeavyWords final : public keyed::KeyGenerator {
 public:
  explicit HeavyWords(Distance threshold)
      : least_steps_(kSteps -
                     static_cast<std::uint64_t>(Word{threshold.numerator} * kSteps / threshold.denominator)) {
  }

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    visit_keys(value, [&](std::uint32_t key) { out.push_back({key}); });
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    visit_keys(query.value, [&](std::uint32_t key) { out.push_back(key); });
  }
  double count_stored(std::uint32_t size) const override {
    const double least = static_cast<double>(least_steps_) / kSteps;
    return std::min<double>(size, 1 + size * (1 - least * least));
  }
  double count_probed(const keyed::Query& query) const override { return count_stored(query.size); }

 private:
  template <typename Visit>
  void visit_keys(std::string_view value, const Visit& visit) const {
    std::uint64_t rest = squared_length(value);
    const Word least = Word{rest} * least_steps_ * least_steps_;
    for (std::size_t place = 0; rest > 0 && Word{rest} * kSteps * kSteps >= least; ++place) {
      const Word word = word_at(value, place);
      visit(static_cast<std::uint32_t>(word));
      rest -= square_of(word);
    }
  }

  std::uint64_t least_steps_;
};

keyed::MakeKeyGenerator generators(const Settings& settings, NoChoices /*choices*/, Use /*use*/) {
  return [threshold = settings.threshold] { return std::make_unique<HeavyWords>(threshold); };
}

}  // namespace

const Metric kCosine{
    .name = "cosine",
    .summary = "texts, by the weight of the words that they share",
    .settings = {&kSimilaritySetting, &kIgnoreSetting, &kSynonymsSetting, &kWordWeightsSetting},
    .values = formats::ValueKind::text_or_array,
    .parser =
        [](const Settings& settings, bool /*gives_originals*/) {
          return make_word_parser(settings.text, settings.word_weights.weights, encode);
        },
    .verifier = [](const Settings&) -> std::unique_ptr<keyed::Verifier> {
      return std::make_unique<CosineVerifier>();
    },
    .schemes =
        [] { return std::vector{keyed::naive(), keyed::factory("prefix", choose_nothing, generators)}; },
};

}  // namespace nearjoin::index
