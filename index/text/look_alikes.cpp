#include "index/text/look_alikes.h"

#include <unicode/uniset.h>

#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

// Quotation marks, primes, modifier letters and lone accents, all of which people type for an apostrophe.
constexpr std::u32string_view kApostrophes =
    U"`\u00b4\u02b9\u02bb\u02bc\u02bd\u02be\u02bf\u02c8\u02ca\u02cb\u0374\u0384\u055a\u05f3\u07f4\u07f5\u1fbd"
    U"\u1fbf\u1fef\u1ffd\u2018\u2019\u201b\u2032\u2035\u275b\u275c\ua78b\ua78c\uff07\uff40";
constexpr std::u32string_view kHyphens = U"\u2010\u2011\u2212";
constexpr std::u32string_view kSlashes = U"\u2044\u2215";
constexpr std::u32string_view kNoBreakSpaces = U"\u00a0\u2007\u202f";

constexpr UChar32 kZeroWidthJoiner = 0x200d;
constexpr UChar32 kBlackFlag = 0x1f3f4;

const icu::UnicodeSet& changed_characters() {
  static const icu::UnicodeSet set = [] {
    UErrorCode status = U_ZERO_ERROR;
    icu::UnicodeSet all;
    all.applyIntPropertyValue(UCHAR_DEFAULT_IGNORABLE_CODE_POINT, 1, status);
    require_success(status);
    for (const std::u32string_view kind : {kApostrophes, kHyphens, kSlashes, kNoBreakSpaces}) {
      for (const char32_t c : kind) all.add(static_cast<UChar32>(c));
    }
    all.freeze();
    return all;
  }();
  return set;
}

bool is_tag(UChar32 c) { return c >= 0xe0020 && c <= 0xe007f; }

// A joiner makes one picture of two, and tags make the black flag that of a region, such as Wales.
bool holds_emoji_together(UChar32 before, UChar32 c, UChar32 after) {
  if (c == kZeroWidthJoiner) return is_emoji(before) && is_emoji(after);
  return is_tag(c) && (before == kBlackFlag || is_tag(before));
}

char ascii_form(char32_t c) {
  if (kNoBreakSpaces.find(c) != std::u32string_view::npos) return ' ';
  if (kHyphens.find(c) != std::u32string_view::npos) return '-';
  return kSlashes.find(c) != std::u32string_view::npos ? '/' : '\'';
}

}  // namespace

// The loop has no branch, so that the compiler vectorises it.
bool is_plain_ascii(std::string_view text) {
  char all = 0;
  for (const char byte : text) all |= byte == '`' ? '\x80' : byte;
  return is_ascii(all);
}

bool is_invisible(char32_t c) {
  return c >= 0x80 && u_hasBinaryProperty(static_cast<UChar32>(c), UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
}

bool is_look_alike(char32_t c) {
  return changed_characters().contains(static_cast<UChar32>(c)) != 0 && !is_invisible(c) &&
         ascii_form(c) != ' ';
}

std::string_view unify_look_alikes(std::string_view text, std::string& out) {
  out.clear();
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t same = changed_characters().spanUTF8(
        text.data() + at, static_cast<std::int32_t>(text.size() - at), USET_SPAN_NOT_CONTAINED);
    if (same == text.size()) return text;
    out += text.substr(at, same);
    at += same;
    if (at == text.size()) break;
    const std::size_t begin = at;
    const UChar32 c = next_code_point(text, at);
    if (!is_invisible(c)) {
      out += ascii_form(c);
    } else if (holds_emoji_together(code_point_before(out, out.size()), c, code_point_at(text, at))) {
      out += text.substr(begin, at - begin);
    }
  }
  return out;
}

}  // namespace nearjoin::index
