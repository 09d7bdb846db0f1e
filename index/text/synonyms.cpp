#include "index/text/synonyms.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kMaxPhraseBytes = kMaxMarksInARow;  // so a Normalizer accepts any
constexpr std::size_t kKept = 16;
constexpr std::size_t kMostBytesKept = 8 << 20;  // but the latest always stays

// They are held as given, as written and without punctuation.
std::size_t bytes_to_keep(const TextRules& rules) {
  std::size_t bytes = 0;
  for (const auto& pair : rules.synonyms)
    bytes += 3 * (sizeof(pair) + pair.first.size() + pair.second.size());
  return bytes;
}

// Steps through a text by whole words, and between them by characters with their marks.
struct Cursor {
  bool is_at_a_word(std::string_view text) const {
    return !words.empty() && words.front().data() == text.data() + at;
  }

  void pass_next_word(std::string_view text) {
    at = words.front().data() + words.front().size() - text.data();
    words = words.subspan(1);
  }

  void advance(std::string_view text) {
    if (is_at_a_word(text)) return pass_next_word(text);
    const std::size_t next_word = words.empty() ? text.size() : words.front().data() - text.data();
    next_code_point(text, at);
    for (std::size_t after = at; at < next_word && is_mark(next_code_point(text, after));) at = after;
  }

  std::span<const std::string_view> words;  // those that lie ahead
  std::size_t at = 0;
};

// The longest phrase that has been found at one place.
struct LongestMatch {
  // Notes the phrase if it is listed. Returns whether a longer one could be.
  bool try_phrase(std::span<const std::pair<std::string, std::string>> listed, std::string_view phrase,
                  Cursor phrase_end) {
    const auto entry = std::ranges::lower_bound(listed, phrase, {},
                                                [](const auto& one) { return std::string_view(one.first); });
    if (entry == listed.end() || !entry->first.starts_with(phrase)) return false;
    if (entry->first.size() == phrase.size() && phrase_end.at > end.at) {
      replacement = &entry->second;
      end = phrase_end;
    }
    return true;
  }

  const std::string* replacement = nullptr;
  Cursor end;
};

// Adds a space where two words would run together, as when `and` replaces the `&` of `R&D`.
void append_apart(std::string& out, std::string_view piece, UChar32 next) {
  if (needs_spaces(code_point_before(out, out.size())) && needs_spaces(code_point_at(piece, 0))) out += ' ';
  out += piece;
  if (needs_spaces(code_point_before(piece, piece.size())) && needs_spaces(next)) out += ' ';
}

std::string normal_phrase(std::string_view phrase, Normalizer& normalizer) {
  return std::string(trimmed(normalizer.normalize(phrase)));
}

[[noreturn]] void refuse(const std::string& why) { throw Error(ErrorCode::bad_request, "synonyms: " + why); }

}  // namespace

void check_synonyms(const TextRules& rules) {
  struct Entry {
    std::string_view given;
    std::string replacement;
  };
  Normalizer of_phrases = Normalizer::keeping_punctuation(rules, Cut::none);
  Normalizer of_replacements(rules, Cut::none);
  std::map<std::string, Entry> entries;
  for (const auto& [given, given_replacement] : rules.synonyms) {
    for (const std::string_view side : {std::string_view(given), std::string_view(given_replacement)}) {
      if (side.size() > kMaxPhraseBytes || !is_utf8(side))
        refuse(fmt::format("{} must be UTF-8 of at most {} bytes", excerpt(side), kMaxPhraseBytes));
    }
    const std::string phrase = normal_phrase(given, of_phrases);
    if (is_blank(phrase))
      refuse(fmt::format("{} can never apply, since it is blank or invisible; remove it", excerpt(given)));
    const std::string replacement = normal_phrase(given_replacement, of_replacements);
    const Entry& entry = entries.try_emplace(phrase, Entry{given, replacement}).first->second;
    if (entry.replacement != replacement) {
      refuse(fmt::format("{} and {} count as one word but have different replacements; keep one",
                         excerpt(entry.given), excerpt(given)));
    }
  }
}

Synonyms::Synonyms(const TextRules& rules, Cut cut) {
  Normalizer keeping = Normalizer::keeping_punctuation(rules, cut);
  Normalizer dropping(rules, cut);
  std::map<std::string, std::string> as_written;
  for (const auto& [given, replacement] : rules.synonyms) {
    const std::string phrase = normal_phrase(given, keeping);
    if (!is_blank(phrase)) as_written.try_emplace(phrase, normal_phrase(replacement, keeping));
  }
  std::map<std::string, std::string> without_punctuation;
  for (const auto& [phrase, replacement] : as_written) {
    first_bytes_.set(static_cast<unsigned char>(phrase.front()));
    // Punctuation in front is the point of a phrase: `.net` is not `net`.
    if (!rules.ignore_punctuation || !is_alphanumeric(code_point_at(phrase, 0))) continue;
    const std::string bare = normal_phrase(phrase, dropping);
    if (bare == phrase || !without_punctuation.contains(bare)) without_punctuation[bare] = replacement;
  }
  as_written_.assign(as_written.begin(), as_written.end());
  without_punctuation_.assign(without_punctuation.begin(), without_punctuation.end());
}

std::shared_ptr<const Synonyms> Synonyms::of(const TextRules& rules, Cut cut) {
  if (rules.synonyms.empty()) return nullptr;
  struct Kept {
    TextRules rules;
    Cut cut;
    std::shared_ptr<const Synonyms> synonyms;
  };
  static std::mutex mutex;
  static std::list<Kept> recent;
  const std::lock_guard lock(mutex);
  const auto found =
      std::ranges::find_if(recent, [&](const Kept& kept) { return kept.cut == cut && kept.rules == rules; });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.push_front({rules, cut, std::make_shared<Synonyms>(rules, cut)});
    std::size_t bytes = 0;
    for (const Kept& kept : recent) bytes += bytes_to_keep(kept.rules);
    for (; recent.size() > (bytes > kMostBytesKept ? 1 : kKept); recent.pop_back())
      bytes -= bytes_to_keep(recent.back().rules);
  }
  return recent.front().synonyms;
}

bool Synonyms::replace(std::string_view text, std::span<const std::string_view> words, Normalizer& normalizer,
                       std::size_t most_bytes, std::string& out) const {
  out.clear();
  std::size_t copied = 0;
  for (Cursor next{words}; next.at < text.size() && out.size() <= most_bytes;) {
    const std::size_t begin = next.at;
    const bool begins_a_word = next.is_at_a_word(text);
    next.advance(text);
    if (!first_bytes_[static_cast<unsigned char>(text[begin])]) continue;
    const auto up_to = [&](Cursor end) { return text.substr(begin, end.at - begin); };
    LongestMatch match;
    for (Cursor end = next; match.try_phrase(as_written_, up_to(end), end) && end.at < text.size();)
      end.advance(text);
    if (!without_punctuation_.empty() && begins_a_word) {
      for (Cursor end = next; up_to(end).size() <= kMaxPhraseBytes; end.pass_next_word(text)) {
        const bool is_bare =
            std::ranges::all_of(up_to(end), [](char c) { return is_ascii(c) && is_alphanumeric(c); });
        const std::string_view bare = is_bare ? up_to(end) : normalizer.normalize(up_to(end));
        if (!match.try_phrase(without_punctuation_, bare, end) || end.words.empty()) break;
      }
    }
    if (match.replacement == nullptr) continue;
    next = match.end;
    out += text.substr(copied, begin - copied);
    append_apart(out, *match.replacement, code_point_at(text, next.at));
    copied = next.at;
  }
  if (copied == 0) return false;
  out += text.substr(copied);
  return true;
}

}  // namespace nearjoin::index
