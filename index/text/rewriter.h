#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "index/text/normalizer.h"
#include "index/text/synonyms.h"

namespace nearjoin::index {

// Applies `ignore` and `synonyms` in their order: punctuation goes last. For one thread at a time.
class Rewriter {
 public:
  enum class Result : std::uint8_t { done, too_many_marks, too_long };

  Rewriter(const TextRules& rules, Cut cut);

  // Whether rewriting is sure to be done, and to give no more than kMaxGrowth code points for each byte.
  bool surely_accepts(std::string_view text) const { return !synonyms_ && normalizer_.accepts(text); }

  // The new text lasts until the next call, and no longer than the old one.
  Result rewrite(std::string_view& text);

 private:
  Normalizer normalizer_;
  std::shared_ptr<const Synonyms> synonyms_;
  std::optional<Normalizer> before_synonyms_;
  bool ignore_punctuation_;
  std::vector<std::string_view> words_;
  std::string replaced_;
};

}  // namespace nearjoin::index
