#include "index/text/synonyms.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "index/error.h"
#include "index/text/basics.h"
#include "index/text/normalizer.h"
#include "index/text/unicode.h"
#include "index/text/words.h"

namespace nearjoin {
namespace {

constexpr std::size_t kMaxPhraseBytes = kMaxMarksInARow;  // so a Normalizer accepts any
constexpr std::size_t kKept = 16;

// Steps through a text by whole words, and between them by characters with their marks.
struct Cursor {
  void advance(std::string_view text) {
    if (!words.empty() && words.front().data() == text.data() + at) {
      at += words.front().size();
      words = words.subspan(1);
      return;
    }
    const std::size_t next_word = words.empty() ? text.size() : words.front().data() - text.data();
    next_code_point(text, at);
    for (std::size_t after = at; at < next_word && is_mark(next_code_point(text, after));) at = after;
  }

  std::span<const std::string_view> words;  // those that lie ahead
  std::size_t at = 0;
};

std::string normal_phrase(std::string_view phrase, Normalizer& normalizer) {
  if (phrase.size() > kMaxPhraseBytes || !is_utf8(phrase)) {
    throw Error(ErrorCode::bad_request, fmt::format("synonyms: {} must be UTF-8 of at most {} bytes",
                                                    excerpt(phrase), kMaxPhraseBytes));
  }
  return std::string(trimmed(normalizer.normalize(phrase)));
}

}  // namespace

void check_synonyms(const TextRules& rules) { Synonyms::of(rules); }

Synonyms::Synonyms(const TextRules& rules) {
  struct Entry {
    std::string_view given;
    std::string replacement;
  };
  Normalizer normalizer(rules);
  std::map<std::string, Entry> entries;
  for (const auto& [given, given_replacement] : rules.synonyms) {
    const std::string phrase = normal_phrase(given, normalizer);
    if (is_blank(phrase)) {
      throw Error(ErrorCode::bad_request,
                  fmt::format("synonyms: {} can never apply, since it is blank after `ignore`; remove it",
                              excerpt(given)));
    }
    const std::string replacement = normal_phrase(given_replacement, normalizer);
    const Entry& entry = entries.try_emplace(phrase, Entry{given, replacement}).first->second;
    if (entry.replacement != replacement) {
      throw Error(
          ErrorCode::bad_request,
          fmt::format("synonyms: {} and {} count as one word but have different replacements; keep one",
                      excerpt(entry.given), excerpt(given)));
    }
  }
  for (const auto& [phrase, entry] : entries) {
    replacements_.emplace_back(phrase, entry.replacement);
    first_bytes_.set(static_cast<unsigned char>(phrase.front()));
  }
}

std::shared_ptr<const Synonyms> Synonyms::of(const TextRules& rules) {
  if (rules.synonyms.empty()) return nullptr;
  using Kept = std::pair<TextRules, std::shared_ptr<const Synonyms>>;
  static std::mutex mutex;
  static std::list<Kept> recent;
  const std::lock_guard lock(mutex);
  if (const auto found = std::ranges::find(recent, rules, &Kept::first); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.emplace_front(rules, std::make_shared<Synonyms>(rules));
    if (recent.size() > kKept) recent.pop_back();
  }
  return recent.front().second;
}

bool Synonyms::replace(std::string_view text, std::span<const std::string_view> words, std::size_t most_bytes,
                       std::string& out) const {
  const auto phrase_of = [](const auto& entry) { return std::string_view(entry.first); };
  out.clear();
  std::size_t copied = 0;
  for (Cursor next{words}; next.at < text.size() && out.size() <= most_bytes;) {
    const std::size_t begin = next.at;
    next.advance(text);
    if (!first_bytes_[static_cast<unsigned char>(text[begin])]) continue;
    const std::string* replacement = nullptr;
    auto entry = replacements_.begin();
    for (Cursor end = next;; end.advance(text)) {
      const std::string_view phrase = text.substr(begin, end.at - begin);
      entry = std::ranges::lower_bound(entry, replacements_.end(), phrase, {}, phrase_of);
      if (entry == replacements_.end() || !entry->first.starts_with(phrase)) break;
      if (entry->first.size() == phrase.size()) {
        replacement = &entry->second;
        next = end;
      }
      if (end.at == text.size()) break;
    }
    if (replacement == nullptr) continue;
    out += text.substr(copied, begin - copied);
    out += *replacement;
    copied = next.at;
  }
  if (copied == 0) return false;
  out += text.substr(copied);
  return true;
}

}  // namespace nearjoin
