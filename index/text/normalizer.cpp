#include "index/text/normalizer.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uscript.h>

#include "index/text/unicode.h"

namespace nearjoin {
namespace {

constexpr char kDeleted = '\xff';

using Form = const icu::Normalizer2* (*)(UErrorCode&);

std::string_view to_form(Form form, std::string_view text, std::string& out) {
  out.clear();
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  require_success(status);
  icu::StringByteSink sink(&out);
  normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  require_success(status);
  return out;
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

}  // namespace

Normalizer::Normalizer(const TextRules& rules)
    : ignore_case_(rules.ignore_case),
      ignore_accents_(rules.ignore_accents),
      ignore_punctuation_(rules.ignore_punctuation),
      ignore_spaces_(rules.ignore_spaces) {
  for (UChar32 c = 0; c < 0x80; ++c) {
    ascii_[c] = static_cast<char>(ignore_case_ ? u_foldCase(c, U_FOLD_CASE_DEFAULT) : c);
    if (ignore_spaces_ && is_white(c)) ascii_[c] = ' ';
    if (ignore_punctuation_ && u_ispunct(c)) ascii_[c] = kDeleted;
  }
}

bool Normalizer::accepts(std::string_view text) const {
  if (text.size() <= kMaxMarksInARow || is_ascii(text)) return true;
  std::size_t run = 0;
  for (std::size_t at = 0; at < text.size() && run <= kMaxMarksInARow;) {
    const UChar32 c = next_code_point(text, at);
    if (is_mark(c)) {
      ++run;
    } else if (run > 0 && !(ignore_punctuation_ && u_ispunct(c))) {
      run = 0;
    }
  }
  return run <= kMaxMarksInARow;
}

std::string_view Normalizer::normalize(std::string_view text) {
  const bool ignores_any = ignore_case_ || ignore_accents_ || ignore_punctuation_ || ignore_spaces_;
  if (is_ascii(text)) return ignores_any ? filter(text) : text;
  if (ignores_any) text = filter(to_form(icu::Normalizer2::getNFDInstance, text, normal_));
  if (ignore_case_) text = fold_case(text, folded_);
  return to_form(icu::Normalizer2::getNFCInstance, text, normal_);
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
      const char plain = ascii_[c];
      if (plain == kDeleted || (plain == last && last == not_repeated)) continue;
      out[size++] = plain;
      base = last = static_cast<unsigned char>(plain);
      continue;
    }
    if (is_mark(c)) {
      if (ignore_accents_ && takes_accents(base)) continue;
    } else {
      if (ignore_punctuation_ && u_ispunct(c)) continue;
      if (ignore_accents_) c = without_stroke(c);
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

}  // namespace nearjoin
