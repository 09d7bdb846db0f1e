// pdq and phash. A value is a hash, or the longer text that formats/pictures/picture_value.h describes. A
// picture that matches only its exact copy has its digest for a code, which is as far from others as chance
// is.

#include "index/metrics/pictures.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/hash/hash_parser.h"
#include "formats/pictures/picture_value.h"
#include "index/metrics/common.h"
#include "index/schemes/hamming/schemes.h"
#include "index/schemes/pictures/variants.h"

namespace nearjoin::index {
namespace {

using formats::kExactMark;
using formats::kOrientations;
using formats::kVariantMark;
using formats::RawValue;
using pictures::kPdqBits;

constexpr unsigned kPhashBits = 64;
constexpr Distance kPdqRadius{31};
constexpr Distance kPhashRadius{8};

class PictureParser final : public formats::ValueParser {
 public:
  PictureParser(unsigned bits, bool keeps_variants, bool gives_originals)
      : hashes_(bits, std::nullopt), keeps_variants_(keeps_variants), gives_originals_(gives_originals) {}

  formats::ParsedValue parse(RawValue raw, std::string& problem) override {
    const std::string_view text = trimmed(raw.text);
    if (raw.kind != RawValue::Kind::text || text.find(kVariantMark) == std::string_view::npos)
      return {hashes_.parse(raw, problem)};
    if (!read_codes(text)) {
      problem = fmt::format("{} is neither a hash of {} bits nor a picture's value as an export has it",
                            excerpt(text), hashes_.bits());
      return {};
    }
    original_.clear();
    if (gives_originals_) append_json_string(original_, text);
    return {keeps_variants_ ? codes_ : std::string_view(codes_).substr(0, hashes_.bits() / 8), original_};
  }

 private:
  bool read_codes(std::string_view text) {
    const std::size_t digits = hashes_.bits() / 4;
    codes_.clear();
    if (!add_code(text.substr(0, digits))) return false;
    text.remove_prefix(digits);
    if (text.starts_with(kExactMark)) {
      codes_.clear();
      return add_code(text.substr(kExactMark.size()));
    }
    const std::size_t count = 1 + text.size() / (1 + digits);
    if (hashes_.bits() != kPdqBits || (count != kOrientations && count != 2 * kOrientations)) return false;
    for (; !text.empty(); text.remove_prefix(1 + digits)) {
      if (text.front() != kVariantMark || !add_code(text.substr(1, digits))) return false;
    }
    return true;
  }

  bool add_code(std::string_view hex) {
    std::string problem;
    const std::string_view code = hashes_.parse({RawValue::Kind::text, hex}, problem);
    codes_ += code;
    return !code.empty() && hex.size() == hashes_.bits() / 4;
  }

  formats::HashParser hashes_;
  bool keeps_variants_;
  bool gives_originals_;
  std::string codes_;
  std::string original_;
};

template <unsigned kBits, bool kKeepsVariants>
std::unique_ptr<formats::ValueParser> parser(const Settings& /*settings*/, bool gives_originals) {
  return std::make_unique<PictureParser>(kBits, kKeepsVariants, gives_originals);
}

void read_transforms(const nlohmann::json& value, Settings& settings);

constexpr Setting kTransformsSetting{
    "transforms", read_transforms,
    [](const Settings& settings) -> nlohmann::json { return settings.metric == &kPdq; }};

// Without transforms a value is one code, and so all the algorithms for Hamming distance serve.
const Metric kPlainPdq{
    .name = "pdq",
    .settings = {&kRadiusSetting, &kTransformsSetting},
    .values = formats::ValueKind::hash,
    .parser = parser<kPdqBits, false>,
    .schemes = hamming::schemes,
};

// A parameter comes as a text.
void read_transforms(const nlohmann::json& value, Settings& settings) {
  const std::string word = value.is_string() ? value.get<std::string>() : value.dump();
  if (word != "true" && word != "false") refuse("⟦transforms⟧ must be true or false");
  settings.metric = word == "true" ? &kPdq : &kPlainPdq;
}

}  // namespace

const Metric kPdq{
    .name = "pdq",
    .summary = "pictures or their PDQ hashes, even turned, mirrored or in a border",
    .settings = {&kRadiusSetting, &kTransformsSetting},
    .values = formats::ValueKind::hash,
    .parser = parser<kPdqBits, true>,
    .verifier = pictures::verifier,
    .schemes = pictures::schemes,
};

const Metric kPhash{
    .name = "phash",
    .summary = "pictures or their 64-bit pHashes",
    .settings = {&kRadiusSetting},
    .values = formats::ValueKind::hash,
    .parser = parser<kPhashBits, false>,
    .schemes = hamming::schemes,
};

std::optional<formats::PictureHash> picture_hash_of(const Metric& metric) {
  if (metric.name == kPdq.name) return formats::PictureHash::pdq;
  return &metric == &kPhash ? std::optional(formats::PictureHash::phash) : std::nullopt;
}

Settings defaults_of(const Metric& metric) {
  if (metric.name == kPdq.name) return {.metric = &metric, .threshold = kPdqRadius, .bits = kPdqBits};
  if (&metric == &kPhash) return {.metric = &metric, .threshold = kPhashRadius, .bits = kPhashBits};
  return {.metric = &metric};
}

}  // namespace nearjoin::index
