// A number's sign and currency are taken off first. What is left is mostly plain; ICU reads all the rest,
// once with a decimal point and once with a decimal comma.

#include "index/numbers/number_parser.h"

#include <fmt/format.h>
#include <unicode/decimfmt.h>
#include <unicode/ucurr.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

using formats::RawValue;

constexpr std::string_view kArabicDecimalMark = "\u066B";

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_minus(std::string_view& text) { return !take(text, '+') && take(text, '-'); }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// A text, taken apart into its figures and what stands around them.
struct Amount {
  std::string figures;  // from the first digit or decimal mark to the last digit
  bool is_negative = false;
  bool starts_with_currency = false;
  bool ends_in_currency = false;
};

// Codes such as USD, and short names such as kr and zł. One letter is too few, since 5K is no amount of kyat.
std::set<icu::UnicodeString> make_currency_names() {
  std::set<icu::UnicodeString> names{u"Fr", u"руб", u"円", u"元", u"원"};
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUEnumerationPointer codes(ucurr_openISOCurrencies(UCURR_ALL, &status));
  while (const UChar* code = uenum_unext(codes.getAlias(), nullptr, &status)) {
    names.emplace(code);
    std::int32_t length = 0;
    const UChar* name = ucurr_getName(code, "en", UCURR_NARROW_SYMBOL_NAME, nullptr, &length, &status);
    if (length > 1) names.emplace(name, length);
  }
  require_success(status);
  return names;
}

// Beside a symbol, it also takes the letters of R$ and US$, but not those of 5 M€ and 5 K€.
bool is_currency(const icu::UnicodeString& letters, bool has_symbol) {
  const bool is_a_multiplier = letters == u"K" || letters == u"M" || letters == u"B" || letters == u"MM";
  if (has_symbol && letters.length() <= 2 && letters == icu::UnicodeString(letters).toUpper("en") &&
      !is_a_multiplier)
    return true;
  static const std::set<icu::UnicodeString> names = make_currency_names();
  return names.contains(letters);
}

// Reads what stands on one side of the figures, and adds its signs and brackets to `signs`. Returns whether
// it names a currency, or nothing if it does not belong beside a number.
std::optional<bool> read_affix(std::string_view affix, std::string& signs) {
  icu::UnicodeString letters;
  bool has_symbol = false;
  for (std::size_t at = 0; at < affix.size();) {
    const UChar32 c = next_code_point(affix, at);
    if (is_letter(c)) {
      letters += c;
    } else if (c == '(' || c == ')' || c == '+') {
      signs += static_cast<char>(c);
    } else if (u_hasBinaryProperty(c, UCHAR_DASH) != 0) {
      signs += '-';
    } else if (u_charType(c) == U_CURRENCY_SYMBOL && !has_symbol) {
      has_symbol = true;
    } else if (!is_white(c) && u_charType(c) != U_FORMAT_CHAR && (c != '.' || letters.length() == 0)) {
      return std::nullopt;
    }
  }
  if (letters.length() == 0) return has_symbol;
  return is_currency(letters, has_symbol) ? std::optional(true) : std::nullopt;
}

std::optional<Amount> amount_in(std::string_view text) {
  std::size_t begin = text.size();
  std::size_t end = 0;
  bool follows_a_word = false;  // as the point of Rs.500 does
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    const UChar32 c = next_code_point(text, at);
    const bool is_a_digit = u_isdigit(c) != 0;
    if (is_a_digit || (c == '.' && !follows_a_word) || c == ',') begin = std::min(begin, start);
    if (is_a_digit) end = at;
    follows_a_word = u_islower(c) != 0;
  }
  if (end == 0) return std::nullopt;
  std::string_view rest = text.substr(end);
  // In 12,- the dash stands for no cents.
  const bool has_no_cents = rest.starts_with(",-") || rest.starts_with(".-");
  if (has_no_cents) rest.remove_prefix(2);
  std::string signs;
  const std::optional<bool> before = read_affix(text.substr(0, begin), signs);
  signs += '0';
  const std::optional<bool> after = read_affix(rest, signs);
  if (!before || !after) return std::nullopt;
  const bool is_negative = signs == "-0" || signs == "0-" || signs == "(0)";
  if (!is_negative && signs != "0" && signs != "+0") return std::nullopt;
  return Amount{
      std::string(text.substr(begin, end - begin)) + (has_no_cents ? std::string{text[end], '0'} : ""),
      is_negative, *before, *after};
}

// A plain number has a decimal point, but that of 1.234 could also set off thousands.
Readings readings_of_plain(std::string_view text, Decimal number) {
  take_minus(text);
  const std::string_view whole = take_digits(text);
  if (!take(text, '.')) return Readings::always(number);
  const bool may_be_grouped = !whole.empty() && whole.size() <= 3 && whole[0] != '0' && text.size() == 3 &&
                              std::ranges::all_of(text, is_digit);
  if (!may_be_grouped) return {{number}};
  return {{number, Decimal{number.digits, number.exponent + 3}}, /*presumes_the_first=*/true};
}

// Reads figures with one decimal mark. Any other separator may set off groups, which must have their sizes.
class FigureReader {
 public:
  FigureReader(const char* locale, const char16_t* pattern) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::DecimalFormatSymbols symbols(locale, status);
    format_ = std::make_unique<icu::DecimalFormat>(pattern, symbols, status);
    require_success(status);
    format_->setLenient(0);
  }

  std::optional<Decimal> read(const icu::UnicodeString& figures, std::string& problem) const {
    icu::Formattable number;
    icu::ParsePosition position;
    format_->parse(figures, number, position);
    if (position.getIndex() != figures.length()) return std::nullopt;
    UErrorCode status = U_ZERO_ERROR;
    const icu::StringPiece plain = number.getDecimalNumber(status);
    if (U_FAILURE(status) != 0) return std::nullopt;
    return read_plain_number({plain.data(), static_cast<std::size_t>(plain.size())}, problem);
  }

 private:
  std::unique_ptr<icu::DecimalFormat> format_;
};

class NumberParser final : public ConventionParser {
 public:
  NumberParser(unsigned mark, bool gives_originals)
      : ConventionParser(kDecimalMarks, mark, gives_originals) {}

 private:
  Readings read(RawValue raw, std::string& problem) override {
    if (const auto number = read_plain_number(raw.text, problem))
      return raw.kind == RawValue::Kind::text ? readings_of_plain(raw.text, *number)
                                              : Readings::always(*number);
    const std::optional<Amount> amount = problem.empty() ? amount_in(raw.text) : std::nullopt;
    Readings readings = amount ? read_figures(amount->figures, problem) : Readings{};
    if (!problem.empty()) return {};
    if (!amount || (!readings.under[0] && !readings.under[1])) {
      problem = fmt::format("{} is not a number, such as 1234.5, 1.234,50 or $12", excerpt(raw.text));
      return {};
    }
    for (std::optional<Decimal>& reading : readings.under) {
      if (reading && amount->is_negative) reading->digits = -reading->digits;
    }
    // Money seldom has three decimals, so €1.234 is in doubt. Where the currency comes last, a decimal comma
    // is as likely as a point.
    readings.presumes_the_first = amount->starts_with_currency
                                      ? amount->figures.find('.') == std::string::npos
                                      : !amount->ends_in_currency;
    return readings;
  }

  static Readings read_figures(std::string_view figures, std::string& problem) {
    if (const auto number = read_plain_number(figures, problem)) return readings_of_plain(figures, *number);
    // ICU's formats may be shared between threads, and take long to make.
    static const FigureReader with_point("en", u"#,##0.#");
    static const FigureReader in_lakhs("en", u"#,##,##0.#");
    static const FigureReader with_comma("de", u"#,##0.#");
    const auto text =
        icu::UnicodeString::fromUTF8({figures.data(), static_cast<std::int32_t>(figures.size())});
    const std::optional<Decimal> comma = with_comma.read(text, problem);
    if (figures.find(kArabicDecimalMark) != std::string_view::npos)
      return comma ? Readings::always(*comma) : Readings{};
    std::optional<Decimal> point = with_point.read(text, problem);
    if (!point && !comma) point = in_lakhs.read(text, problem);
    if (!point || !comma || point == comma || u_charDigitValue(text.char32At(0)) > 0) return {{point, comma}};
    // No group follows a leading zero, so the mark in 0,125 is the decimal one.
    return point->exponent < comma->exponent ? Readings{{point}} : Readings{{std::nullopt, comma}};
  }

  std::string spelled(Decimal reading) const override {
    return fmt::format("{:.15g}", approximately(reading));
  }
};

}  // namespace

std::optional<Decimal> read_plain_number(std::string_view text, std::string& problem) {
  constexpr int kVastExponent = 1'000'000;
  std::string_view rest = text;
  const bool is_negative = take_minus(rest);
  const std::string_view whole = take_digits(rest);
  const std::string_view fraction = take(rest, '.') ? take_digits(rest) : "";
  int exponent = 0;
  if (take(rest, 'e') || take(rest, 'E')) {
    const int sign = take_minus(rest) ? -1 : 1;
    const std::string_view digits = take_digits(rest);
    if (digits.empty()) return std::nullopt;
    for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kVastExponent);
    exponent *= sign;
  }
  if (!rest.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

  __int128_t digits = 0;
  int count = 0;  // of the digits from the first that is not zero
  int zeros = 0;  // at the end of those, which are not yet in `digits`
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (digit == '0' && count == 0) continue;
      ++count;
      ++zeros;
      if (digit == '0') continue;
      if (count > Decimal::kMostDigits) {
        problem = fmt::format("{} has more than {} significant digits; round it", excerpt(text),
                              Decimal::kMostDigits);
        return std::nullopt;
      }
      for (; zeros > 0; --zeros) digits *= 10;
      digits += digit - '0';
    }
  }
  if (count == 0) return Decimal{};
  exponent -= static_cast<int>(fraction.size());
  if (std::abs(exponent + count - 1) > Decimal::kMostMagnitude) {
    problem = fmt::format("{0} is out of range; a number's exponent is from -{1} to {1}", excerpt(text),
                          Decimal::kMostMagnitude);
    return std::nullopt;
  }
  return Decimal{is_negative ? -digits : digits, exponent + zeros};
}

std::unique_ptr<formats::ValueParser> make_number_parser(unsigned mark, bool gives_originals) {
  return std::make_unique<NumberParser>(mark, gives_originals);
}

}  // namespace nearjoin::index
