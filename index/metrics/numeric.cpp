// numeric: exact decimals, by their difference or their ratio. Its thresholds are exact decimals too.

#include "index/metrics/convention_setting.h"
#include "index/metrics/registry.h"
#include "index/numbers/number_parser.h"
#include "index/schemes/numbers/cells.h"

namespace nearjoin::index {
namespace {

// A floating-point number counts as its shortest decimal. Gives nothing for what no threshold can hold.
std::optional<Decimal> threshold_in(const nlohmann::json& value) {
  if (!value.is_number()) return std::nullopt;
  std::string problem;
  const std::optional<Decimal> number = read_plain_number(
      value.is_number_float() ? fmt::to_string(value.get<double>()) : value.dump(), problem);
  return number && number->digits >= 0 && number->exponent >= -kDecimalsOfADistance ? number : std::nullopt;
}

void read_radius(const nlohmann::json& value, Settings& settings) {
  const std::optional<Decimal> radius = threshold_in(value);
  settings.threshold = radius ? difference(*radius, {}) : kAnyDistance;
  if (settings.threshold == kAnyDistance)
    refuse(fmt::format("⟦radius⟧ must be a number from 0 to 1e19, with at most {} decimals",
                       kDecimalsOfADistance));
}

nlohmann::json write_radius(const Settings& settings) {
  if (settings.has_similarity()) return {};
  const int exponent = numbers::decimal_of(settings.threshold).exponent;
  if (exponent == 0) return settings.threshold.numerator;
  return nlohmann::json::parse(fmt::format("{}e{}", settings.threshold.numerator, exponent));
}

// The similarity of other metrics is rounded to a fraction of 32 bits, which is too coarse for long numbers.
void read_similarity(const nlohmann::json& value, Settings& settings) {
  const std::optional<Decimal> least = threshold_in(value);
  settings.similarity = least ? value.get<double>() : 0;
  if (!least || settings.similarity == 0 || settings.similarity > 1) {
    refuse(fmt::format("⟦similarity⟧ must be a number above 0 and at most 1, with at most {} decimals",
                       kDecimalsOfADistance));
  }
  settings.threshold = difference({1}, *least);
}

nlohmann::json write_similarity(const Settings& settings) {
  return settings.has_similarity() ? nlohmann::json(settings.similarity) : nlohmann::json();
}

constexpr Setting kDecimalRadius{"radius", read_radius, write_radius, "the largest difference that matches"};
constexpr Setting kLeastRatio{"similarity", read_similarity, write_similarity,
                              "the least ratio that matches"};
constexpr Setting kDecimalMarkSetting = convention_setting<kDecimalMarks, &Settings::decimal_mark>();

}  // namespace

const Metric kNumeric{
    .name = "numeric",
    .summary = "numbers and amounts, by their difference or their ratio",
    .settings = {&kDecimalRadius, &kLeastRatio, &kDecimalMarkSetting},
    .values = formats::ValueKind::text,
    .parser =
        [](const Settings& settings, bool gives_originals) {
          return make_number_parser(static_cast<unsigned>(settings.decimal_mark), gives_originals);
        },
    .has_conventions = true,
    .verifier = numbers::verifier,
    .schemes = numbers::schemes,
};

}  // namespace nearjoin::index
