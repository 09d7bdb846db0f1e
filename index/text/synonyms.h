#pragma once

#include <bitset>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "index/text/rules.h"

namespace nearjoin {

// Throws bad_request for synonyms that can never apply or that contradict each other.
void check_synonyms(const TextRules& rules);

// The setting `synonyms`, both sides normalised as the text will be.
class Synonyms {
 public:
  // Throws as check_synonyms does.
  explicit Synonyms(const TextRules& rules);

  // Null if there are none. The last few are kept, since every request asks anew.
  static std::shared_ptr<const Synonyms> of(const TextRules& rules);

  // Writes the text with the longest phrase at each place replaced, in one pass, and stops early once that
  // is longer than `most_bytes`. `words` are the text's. False, and `out` of no use, if nothing matched.
  bool replace(std::string_view text, std::span<const std::string_view> words, std::size_t most_bytes,
               std::string& out) const;

 private:
  std::vector<std::pair<std::string, std::string>> replacements_;  // in order of the phrase
  std::bitset<256> first_bytes_;
};

}  // namespace nearjoin
