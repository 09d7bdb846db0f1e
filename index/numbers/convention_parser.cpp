#include "index/numbers/convention_parser.h"

#include <fmt/format.h>

#include <bit>
#include <vector>

#include "base/text.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

using formats::ParsedValue;
using formats::RawValue;

constexpr std::size_t kMostBytes = 1000;

// The reading that these conventions agree on, if they do. The text must fit all of them.
std::optional<Decimal> agreed(const Readings& readings, unsigned conventions) {
  std::optional<Decimal> found;
  for (std::size_t i = 0; i < readings.under.size(); ++i) {
    if ((conventions >> i & 1) == 0) continue;
    if (found && found != readings.under[i]) return std::nullopt;
    found = readings.under[i];
  }
  return found;
}

}  // namespace

ConventionParser::ConventionParser(Conventions conventions, unsigned chosen, bool gives_originals)
    : conventions_(conventions), of_setting_(1U << chosen >> 1), gives_originals_(gives_originals) {}

ParsedValue ConventionParser::parse(RawValue raw, std::string& problem) {
  value_.clear();
  if (const auto number = settle(readings_of(raw, problem), raw.text, problem))
    write_decimal(*number, value_);
  return {value_, as_sent(raw)};
}

std::size_t ConventionParser::check(RawValue raw, std::string& problem) {
  constexpr std::size_t kUsualBytes = 5;
  const Readings readings = readings_of(raw, problem);
  const Set fitted = fitted_by(readings);
  if (fitted == 0) return 0;
  std::optional<Decimal> number = agreed(readings, fitted);
  if (chosen_ != 0 || followed_) {
    number = settle(readings, raw.text, problem);
    if (!number) return 0;
  } else {
    fitting_all_ &= fitted;
    saw_doubt_ |= !number;
  }
  saw_unusual_ |= conventions_.first_is_usual && number && number != readings.under[0];
  return kUsualBytes;
}

ParsedValue ConventionParser::parse_again(RawValue raw, std::string_view stored, std::string& problem) {
  return stored.empty() ? parse(raw, problem) : ParsedValue{stored, as_sent(raw)};
}

// The habits are one digit: the set of the conventions that every value fits.
std::optional<std::string> ConventionParser::habits() const {
  return saw_doubt_ ? std::optional(std::to_string(fitting_all_)) : std::nullopt;
}

void ConventionParser::follow(std::string_view habits) { followed_ = habits.front() - '0'; }

std::string ConventionParser::read_as_for(RawValue raw, std::string_view stored) {
  if (stored.empty()) return {};
  // A number may come back as a text, as it does from a CSV file.
  const auto read_under = [&](std::string_view name) {
    std::string problem;
    return parse({RawValue::Kind::text, raw.text, name}, problem).value;
  };
  std::string_view right;
  bool may_go_wrong = read_under({}) != stored;
  for (const std::string_view name : conventions_.names) {
    const std::string_view reading = read_under(name);
    if (reading == stored && right.empty()) right = name;
    may_go_wrong |= !reading.empty() && reading != stored;
  }
  return may_go_wrong && !right.empty() ? fmt::format("\"{}\"", right) : "";
}

std::string_view ConventionParser::chosen_name() const {
  return chosen_ == 0 ? "" : conventions_.names[std::countr_zero(chosen_)];
}

ConventionParser::Set ConventionParser::named(std::string_view read_as, std::string& problem) const {
  const auto name = std::ranges::find(conventions_.names, read_as);
  if (name != conventions_.names.end()) return 1U << (name - conventions_.names.begin());
  problem = fmt::format("read_as must be {}, not {}; rename a field of your own that has this name",
                        fmt::join(conventions_.names, " or "), excerpt(read_as));
  return 0;
}

Readings ConventionParser::readings_of(RawValue raw, std::string& problem) {
  is_in_doubt_ = false;
  if (raw.kind == RawValue::Kind::absent || is_blank(raw.text)) return {};
  chosen_ = raw.read_as.empty() ? of_setting_ : named(raw.read_as, problem);
  if (chosen_ == 0 && !raw.read_as.empty()) return {};
  if (raw.kind == RawValue::Kind::other) {
    problem = fmt::format("this metric's value is a string or a number, not {}", excerpt(raw.text));
  } else if (raw.text.size() > kMostBytes) {
    problem =
        fmt::format("the value has {} bytes; the limit for this metric is {}", raw.text.size(), kMostBytes);
  } else {
    return read({raw.kind, fully_trimmed(raw.text)}, problem);
  }
  return {};
}

ConventionParser::Set ConventionParser::fitted_by(const Readings& readings) const {
  Set fitted = 0;
  for (std::size_t i = 0; i < conventions_.names.size(); ++i) fitted |= readings.under[i] ? 1U << i : 0;
  return fitted;
}

std::optional<Decimal> ConventionParser::settle(const Readings& readings, std::string_view text,
                                                std::string& problem) {
  const Set fitted = fitted_by(readings);
  if (fitted == 0) return std::nullopt;
  const Set likely = fitted & (chosen_ != 0 ? chosen_ : followed_.value_or(fitted));
  if (const auto number = agreed(readings, likely)) return number;
  if (const auto number = agreed(readings, fitted); number && chosen_ == 0) return number;
  if (may_presume_ && readings.presumes_the_first && (likely & 1) != 0) return readings.under[0];

  std::vector<std::string> meanings;
  for (std::size_t i = 0; i < conventions_.names.size(); ++i) {
    if (const auto& reading = readings.under[i])
      meanings.push_back(fmt::format("{} under {}", spelled(*reading), conventions_.names[i]));
  }
  is_in_doubt_ = chosen_ == 0;
  if (is_in_doubt_) {
    problem =
        fmt::format("{} may be {}{}; set ⟦{}⟧", excerpt(text), fmt::join(meanings, ", or "),
                    likely == 0 ? ", and the other values of its column disagree" : "", conventions_.setting);
  } else {
    const std::string choice = chosen_ == of_setting_
                                   ? fmt::format("⟦{}={}⟧", conventions_.setting, chosen_name())
                                   : fmt::format("its read_as, {}", chosen_name());
    problem = fmt::format("{} does not fit {}; it would be {}", excerpt(text), choice,
                          fmt::join(meanings, ", or "));
  }
  return std::nullopt;
}

std::string_view ConventionParser::as_sent(RawValue raw) {
  if (raw.kind == RawValue::Kind::absent) return {};
  if (raw.kind != RawValue::Kind::text) return raw.text;
  original_.clear();
  if (gives_originals_) append_json_string(original_, raw.text);
  return original_;
}

}  // namespace nearjoin::index
