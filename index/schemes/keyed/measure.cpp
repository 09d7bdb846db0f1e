#include "index/schemes/keyed/measure.h"

#include <algorithm>

#include "index/metrics/edit_distance.h"
#include "index/metrics/jaccard.h"
#include "index/strings.h"
#include "index/text/code_points.h"

namespace nearjoin::keyed {
namespace {

std::uint32_t as_size(std::uint64_t size) { return std::min<std::uint64_t>(size, kMaxValueSize); }

// Code points fall into 32 classes. A signature has one bit for each class that occurs, and another if it
// occurs twice, so an insertion or a deletion flips at most one.
class EditMeasure final : public Measure {
 public:
  explicit EditMeasure(Metric metric) : substitutes_(metric != Metric::indel), pattern_(metric) {}

  Sketch sketch(std::string_view value) override {
    decode_utf8(value, points_);
    std::uint32_t once = 0;
    std::uint32_t twice = 0;
    for (const char32_t point : points_) {
      const std::uint32_t bit = 1U << point % 32;
      twice |= once & bit;
      once |= bit;
    }
    return {static_cast<std::uint32_t>(points_.size()), std::uint64_t{twice} << 32 | once};
  }

  Sizes partners(std::uint32_t size, Distance limit) const override {
    return {size > limit.numerator ? size - limit.numerator : 1,
            as_size(std::uint64_t{size} + limit.numerator)};
  }

  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    const std::int64_t edits = limit.numerator;
    const std::int64_t gap = std::abs(std::int64_t{size} - other_size);
    return std::clamp<std::int64_t>(substitutes_ ? 2 * edits - gap : edits, 0, 64);
  }

  void set_query(std::string_view query) override { pattern_.assign(query); }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const std::optional<std::uint32_t> edits = pattern_.distance(value, limit.numerator);
    return edits ? std::optional(Distance{*edits}) : std::nullopt;
  }

  double rejection_time(double size, Distance limit) const override {
    const double band = std::min<double>(limit.numerator, size) / 64;
    return 20 + 3 * std::min(size, 64 + 4.0 * limit.numerator) * (1 + band) + size / 8;
  }

 private:
  bool substitutes_;
  EditPattern pattern_;
  std::vector<char32_t> points_;
};

// Each token flips one bit of the signature, so those that both sets have cancel.
class JaccardMeasure final : public Measure {
 public:
  Sketch sketch(std::string_view value) override {
    Sketch sketch{token_count(value)};
    for (std::uint32_t i = 0; i < sketch.size; ++i)
      sketch.signature ^= std::uint64_t{1} << token_at(value, i).low % 64;
    return sketch;
  }

  Sizes partners(std::uint32_t size, Distance limit) const override {
    if (limit.numerator >= limit.denominator) return {1, kMaxValueSize};
    const std::uint64_t shared = limit.denominator - limit.numerator;
    return {as_size((shared * size + limit.denominator - 1) / limit.denominator),
            as_size(std::uint64_t{limit.denominator} * size / shared)};
  }

  // Rounding makes the exact bound waver with the size, so this is the fraction's.
  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    if (limit.numerator >= limit.denominator) return 64;
    return std::min<std::uint64_t>(
        std::uint64_t{limit.numerator} * (size + other_size) / (2ULL * limit.denominator - limit.numerator),
        64);
  }

  void set_query(std::string_view query) override { query_ = query; }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    return jaccard_distance(query_, value, limit);
  }

  double rejection_time(double size, Distance limit) const override {
    return 20 + 5 * size * limit.numerator / limit.denominator;
  }

 private:
  std::string_view query_;
};

}  // namespace

std::unique_ptr<Measure> make_measure(Metric metric) {
  if (metric == Metric::jaccard) return std::make_unique<JaccardMeasure>();
  return std::make_unique<EditMeasure>(metric);
}

std::uint32_t size_of(Metric metric, std::string_view value) {
  return metric == Metric::jaccard ? token_count(value) : count_code_points(value);
}

}  // namespace nearjoin::keyed
