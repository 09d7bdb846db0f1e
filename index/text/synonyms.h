#pragma once

#include <bitset>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "index/text/normalizer.h"

namespace nearjoin::index {

// Throws bad_request for synonyms that are too long, can never apply, or contradict each other.
void check_synonyms(const TextRules& rules);

// The setting `synonyms`, both sides normalised as the text will be. Stored synonyms were checked under the
// rules of their day, so this refuses none: a blank phrase is left out, and of equal ones the first counts.
class Synonyms {
 public:
  Synonyms(const TextRules& rules, Cut cut);

  // Null if there are none. The last few are kept, since every request asks anew.
  static std::shared_ptr<const Synonyms> of(const TextRules& rules, Cut cut);

  // Writes the text with the longest phrase at each place replaced, in one pass, and stops early once that
  // is longer than `most_bytes`. The text still has its punctuation, `words` are its words, and `normalizer`
  // is the one that comes next. False, and `out` of no use, if nothing matched.
  bool replace(std::string_view text, std::span<const std::string_view> words, Normalizer& normalizer,
               std::size_t most_bytes, std::string& out) const;

 private:
  using Replacements = std::vector<std::pair<std::string, std::string>>;  // in order of the phrase

  Replacements as_written_;
  // If punctuation is ignored, a phrase also matches where only that differs, as `st.` does `st`.
  Replacements without_punctuation_;
  std::bitset<256> first_bytes_;
};

}  // namespace nearjoin::index
