#include "index/text/normalizer.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uniset.h>
#include <unicode/uscript.h>

#include <span>

#include "index/text/look_alikes.h"
#include "index/text/unicode.h"
#include "index/text/words.h"

namespace nearjoin::index {
namespace {

constexpr char kDeleted = '\xff';
constexpr char kDependsOnNeighbours = '\xfe';

const icu::Normalizer2& form(const icu::Normalizer2* (*instance)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = instance(status);
  require_success(status);
  return *normalizer;
}

// NFKD for all characters but some.
class PartialNfkd {
 public:
  explicit PartialNfkd(const icu::UnicodeString& spared) { others_.addAll(spared).complement().freeze(); }

  const icu::Normalizer2& get() const { return normalizer_; }

 private:
  icu::UnicodeSet others_;
  icu::FilteredNormalizer2 normalizer_{form(icu::Normalizer2::getNFKDInstance), others_};
};

// Words would suffer from all of NFKD: the dictionaries of Thai and Lao know the vowel AM only in one piece,
// and `Acme™` would become `AcmeTM`.
const icu::Normalizer2& compatibility_form(Cut cut) {
  static const PartialNfkd for_words(u"\u0e33\u0eb3™℠");
  return cut == Cut::into_words ? for_words.get() : form(icu::Normalizer2::getNFKDInstance);
}

std::string_view to_form(const icu::Normalizer2& normalizer, std::string_view text, std::string& out) {
  out.clear();
  UErrorCode status = U_ZERO_ERROR;
  icu::StringByteSink sink(&out);
  normalizer.normalizeUTF8(0, text, sink, nullptr, status);
  require_success(status);
  return out;
}

// Keeps `1½` from becoming `11/2`. The result is the argument, or lies in `out`.
std::string_view set_fractions_apart(std::string_view text, std::string& out) {
  out.clear();
  std::size_t copied = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (is_ascii(text[at]) || text[at - 1] < '0' || text[at - 1] > '9') continue;
    if (u_getIntPropertyValue(code_point_at(text, at), UCHAR_DECOMPOSITION_TYPE) != U_DT_FRACTION) continue;
    out.append(text, copied, at - copied) += ' ';
    copied = at;
  }
  return copied == 0 ? text : out.append(text, copied);
}

std::string_view fold_case(std::string_view text, std::string& out) {
  out.clear();
  UErrorCode status = U_ZERO_ERROR;
  icu::StringByteSink sink(&out);
  icu::CaseMap::utf8Fold(U_FOLD_CASE_DEFAULT, text, sink, nullptr, status);
  require_success(status);
  return out;
}

// In other scripts a mark is a vowel or makes another consonant, and nobody leaves it out.
bool takes_accents(UChar32 base) {
  UErrorCode status = U_ZERO_ERROR;
  switch (uscript_getScript(base, &status)) {
    case USCRIPT_LATIN:
    case USCRIPT_GREEK:
    case USCRIPT_CYRILLIC:
    case USCRIPT_HEBREW:
    case USCRIPT_ARABIC:
      return true;
    default:
      return false;
  }
}

// People count these letters as accented, though Unicode does not decompose them.
UChar32 without_stroke(UChar32 c) {
  constexpr std::u32string_view kMarked = U"ØøĐđĦħıŁłŦŧ";
  constexpr std::u32string_view kPlain = U"OoDdHhiLlTt";
  const std::size_t found = kMarked.find(c);
  return found == std::u32string_view::npos ? c : static_cast<UChar32>(kPlain[found]);
}

// The two letters of æ or œ; empty for any other character. `Œuvre` is `Oeuvre`, and `CŒUR` is `COEUR`.
std::string_view spelled_out(UChar32 c, std::string_view rest) {
  if (c == u'æ' || c == u'œ') return c == u'æ' ? "ae" : "oe";
  if (c != u'Æ' && c != u'Œ') return {};
  std::size_t next = 0;
  while (is_mark(code_point_at(rest, next))) next_code_point(rest, next);
  if (u_islower(code_point_at(rest, next))) return c == u'Æ' ? "Ae" : "Oe";
  return c == u'Æ' ? "AE" : "OE";
}

// Makes each run of spaces one, drops those at the ends, and returns the new size.
std::size_t squeeze_spaces(std::span<char> text) {
  std::size_t size = 0;
  char last = ' ';
  for (const char c : text) {
    text[size] = c;
    size += ((c ^ ' ') | (last ^ ' ')) == 0 ? 0 : 1;
    last = c;
  }
  return size > 0 && last == ' ' ? size - 1 : size;
}

// The voicing signs of half-width katakana are letters, but their compatibility forms are marks.
bool may_become_a_mark(UChar32 c) { return is_mark(c) || c == 0xff9e || c == 0xff9f; }

}  // namespace

// Words do not mind the runs of spaces that punctuation leaves, but the phrases of synonyms do.
Normalizer::Normalizer(const TextRules& rules, Cut cut, bool ignore_punctuation)
    : cut_(cut),
      ignore_case_(rules.ignore_case),
      ignore_accents_(rules.ignore_accents),
      ignore_punctuation_(ignore_punctuation),
      ignore_spaces_(rules.ignore_spaces ||
                     (ignore_punctuation && cut == Cut::into_words && !rules.synonyms.empty())),
      for_punctuation_(cut == Cut::into_words ? ' ' : kDeleted) {
  for (UChar32 c = 0; c < 0x80; ++c) {
    ascii_[c] = static_cast<char>(ignore_case_ ? u_foldCase(c, U_FOLD_CASE_DEFAULT) : c);
    if (ignore_spaces_ && is_white(c)) ascii_[c] = ' ';
    if (!ignore_punctuation_ || !u_ispunct(c)) continue;
    const bool depends = c == '#' || (cut == Cut::into_words && (c == '.' || c == '\''));
    ascii_[c] = depends ? kDependsOnNeighbours : for_punctuation_;
  }
}

bool Normalizer::accepts(std::string_view text) const {
  if (text.size() <= kMaxMarksInARow || is_ascii(text)) return true;
  const auto may_go = [&](UChar32 c) {
    return is_invisible(c) || (ignore_punctuation_ && (u_ispunct(c) || is_look_alike(c)));
  };
  std::size_t run = 0;
  for (std::size_t at = 0; at < text.size() && run <= kMaxMarksInARow;) {
    const UChar32 c = next_code_point(text, at);
    if (may_become_a_mark(c)) {
      run += is_invisible(c) ? 0 : 1;
    } else if (run > 0 && !may_go(c)) {
      run = 0;
    }
  }
  return run <= kMaxMarksInARow;
}

std::string_view Normalizer::normalize(std::string_view text) {
  const bool ignores_any = ignore_case_ || ignore_accents_ || ignore_punctuation_ || ignore_spaces_;
  if (is_plain_ascii(text)) return ignores_any ? filter_ascii(text) : text;
  text = unify_look_alikes(text, unified_);
  if (ignores_any) text = filter(decompose(text));
  if (ignore_case_) text = fold_case(text, folded_);
  return to_form(form(icu::Normalizer2::getNFCInstance), text, normal_);
}

// Compatibility forms may hold look-alikes, as `½` does a slash.
std::string_view Normalizer::decompose(std::string_view text) {
  if (!ignore_case_) return to_form(form(icu::Normalizer2::getNFDInstance), text, normal_);
  text = to_form(compatibility_form(cut_), set_fractions_apart(text, folded_), normal_);
  return unify_look_alikes(text, unified_);
}

// What an ignored `#`, dot or apostrophe becomes. `C#` is not `C` and `3.14` is not `314`, but `O'Neil` is
// `ONeil` and `U.S.A.` is `USA`.
char Normalizer::punctuation_at(std::string_view text, std::size_t at) const {
  if (count_ending_signs(text, at) > 0 || is_decimal_point(text, at)) return text[at];
  const bool is_in_a_word =
      text[at] == '\'' ? is_letter(code_point_at(text, at + 1)) : joins_letters(text, at);
  return is_in_a_word ? kDeleted : for_punctuation_;
}

// As filter does, but with no branch on whether a character is kept, since that cannot be predicted.
std::string_view Normalizer::filter_ascii(std::string_view text) {
  filtered_.resize(text.size());
  char* const out = filtered_.data();
  std::size_t size = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char plain = ascii_[static_cast<unsigned char>(text[at])];
    if (plain == kDependsOnNeighbours) [[unlikely]]
      plain = punctuation_at(text, at);
    out[size] = plain;
    size += plain == kDeleted ? 0 : 1;
  }
  return {out, ignore_spaces_ ? squeeze_spaces({out, size}) : size};
}

// Does all that `ignore` asks, except to fold the case of what is not ASCII.
std::string_view Normalizer::filter(std::string_view decomposed) {
  filtered_.resize(decomposed.size());
  char* const out = filtered_.data();
  std::size_t size = 0;
  const UChar32 not_repeated = ignore_spaces_ ? ' ' : U_SENTINEL;
  UChar32 base = ' ';  // the last code point kept, marks aside
  UChar32 last = ' ';
  for (std::size_t at = 0; at < decomposed.size();) {
    UChar32 c = next_code_point(decomposed, at);
    if (c < 0x80) {
      const char plain = ascii_[c] == kDependsOnNeighbours ? punctuation_at(decomposed, at - 1) : ascii_[c];
      if (plain == kDeleted || (plain == last && last == not_repeated)) continue;
      out[size++] = plain;
      base = last = static_cast<unsigned char>(plain);
      continue;
    }
    if (is_mark(c)) {
      if (ignore_accents_ && takes_accents(base)) continue;
    } else {
      if (ignore_punctuation_ && u_ispunct(c)) {
        if (for_punctuation_ == kDeleted) continue;
        c = ' ';
      }
      if (ignore_accents_) {
        c = without_stroke(c);
        if (const std::string_view letters = spelled_out(c, decomposed.substr(at)); !letters.empty()) {
          out[size++] = letters[0];
          c = static_cast<unsigned char>(letters[1]);
        }
      }
      if (ignore_spaces_ && is_white(c)) c = ' ';
      if (c == last && last == not_repeated) continue;
      base = c;
    }
    last = c;
    U8_APPEND_UNSAFE(out, size, c);
  }
  if (size > 0 && last == not_repeated) --size;
  return {out, size};
}

}  // namespace nearjoin::index
