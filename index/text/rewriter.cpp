#include "index/text/rewriter.h"

#include <unicode/utf8.h>

#include "base/memory_claim.h"
#include "base/strings.h"
#include "index/text/words.h"

namespace nearjoin::index {

Rewriter::Rewriter(const TextRules& rules, Cut cut)
    : normalizer_(rules, cut),
      synonyms_(Synonyms::of(rules, cut)),
      ignore_punctuation_(rules.ignore_punctuation) {
  if (!synonyms_) return;
  constexpr std::size_t kBytesForASynonym = 400;  // in the copies of the settings that a request holds
  claim_memory(kBytesForASynonym * rules.synonyms.size());
  before_synonyms_ = Normalizer::keeping_punctuation(rules, cut);
}

Rewriter::Result Rewriter::rewrite(std::string_view& text) {
  if (!normalizer_.accepts(text)) return Result::too_many_marks;
  if (before_synonyms_) {
    constexpr std::size_t kMostBytes = kMaxValueSize * U8_MAX_LENGTH;
    text = before_synonyms_->normalize(text);
    find_words(text, words_);
    if (synonyms_->replace(text, words_, normalizer_, kMostBytes, replaced_)) {
      if (replaced_.size() > kMostBytes) return Result::too_long;
      text = replaced_;
      if (!normalizer_.accepts(text)) return Result::too_many_marks;
    } else if (!ignore_punctuation_) {
      return Result::done;
    }
  }
  text = normalizer_.normalize(text);
  return Result::done;
}

}  // namespace nearjoin::index
