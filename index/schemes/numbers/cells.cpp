// cells: the number line is cut into steps, so long that numbers which match are at most one step apart. Two
// steps make a cell. A number is stored under its cell, and probes those of the steps on either side.

#include "index/schemes/numbers/cells.h"

#include <bit>

#include "base/hashing.h"

namespace nearjoin::index::numbers {
namespace {

// Steps are counted around a ring of 8 times a prime. On one of 2^64, all huge round numbers would coincide.
constexpr std::uint64_t kRing = UINT64_MAX - 7;

constexpr unsigned kBitsOfALane = 8;
constexpr unsigned kLanes = 64 / kBitsOfALane;

// Tells the step that a value lies in. Keys and sketches are stored, so this can never change.
class Ruler {
 public:
  explicit Ruler(const Settings& settings) {
    if (settings.threshold.is_zero()) return;
    if (settings.has_similarity()) {
      doubles_in_a_step_ = doubles_within(settings.threshold);
    } else {
      radius_ = decimal_of(settings.threshold);
    }
  }

  std::uint64_t step_of(std::string_view value) const {
    if (radius_.digits != 0) return quotient_modulo(decimal_in(value), radius_, kRing);
    if (doubles_in_a_step_ == 0) return hash_bytes(value) % kRing;
    return std::bit_cast<std::uint64_t>(approximately(decimal_in(value))) / doubles_in_a_step_;
  }

 private:
  // A double's bits, read as an integer, are nearly its logarithm: they grow by 2^52 as it doubles. Between
  // numbers whose ratio r is at least a half lie at most 2^53 (1 - r) doubles.
  static std::uint64_t doubles_within(Distance threshold) {
    constexpr std::uint64_t kRoundingErrors = 256;
    const std::uint64_t whole = threshold.denominator;
    __uint128_t least = whole - threshold.numerator;
    std::uint64_t doublings = 0;
    for (; 2 * least < whole; least *= 2) ++doublings;
    return (doublings << 52) + static_cast<std::uint64_t>(((whole - least) << 53) / whole) + kRoundingErrors;
  }

  Decimal radius_;
  std::uint64_t doubles_in_a_step_ = 0;
};

class Difference final : public keyed::Verifier {
 public:
  explicit Difference(const Settings& settings)
      : ruler_(settings),
        planned_(settings.threshold),
        measure_(settings.has_similarity() ? relative_difference : difference) {}

  std::uint32_t size_of(std::string_view /*value*/) const override { return 1; }

  // Each lane of the signature is a hash that changes every eighth step, and the lanes take turns. So one
  // step changes one lane, and distant numbers share none.
  keyed::Sketch sketch(std::string_view value) override {
    const std::uint64_t step = ruler_.step_of(value);
    std::uint64_t signature = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const std::uint64_t stretch = (step + lane) % kRing / kLanes;
      signature = signature << kBitsOfALane | keyed::key_of(stretch * kLanes + lane) >> (32 - kBitsOfALane);
    }
    return {1, signature};
  }
  keyed::Sizes partners(std::uint32_t /*size*/, Distance /*limit*/) const override { return {1, 1}; }
  std::uint32_t most_flips(std::uint32_t /*size*/, std::uint32_t /*other_size*/,
                           Distance limit) const override {
    return limit.is_zero() ? 0 : limit <= planned_ ? kBitsOfALane : 64;
  }

  void set_query(std::string_view query) override { query_ = decimal_in(query); }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const Distance found = measure_(query_, decimal_in(value));
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double /*size*/, Distance /*limit*/) const override { return 25; }

  std::string example(std::uint32_t size, std::mt19937_64& random) const override {
    std::string value;
    write_decimal({random() % 1'000'000'000, static_cast<int>(size % 8)}, value);
    return value;
  }

 private:
  Ruler ruler_;
  Distance planned_;
  Distance (*measure_)(Decimal, Decimal);
  Decimal query_;
};

class Cells final : public keyed::KeyGenerator {
 public:
  explicit Cells(Ruler ruler) : ruler_(ruler) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    out.push_back({key_at(ruler_.step_of(value))});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    const std::uint64_t step = ruler_.step_of(query.value);
    if (query.threshold.is_zero()) {
      out.push_back(key_at(step));
    } else {
      out.push_back(key_at((step == 0 ? kRing : step) - 1));
      out.push_back(key_at((step + 1) % kRing));
    }
  }
  double count_stored(std::uint32_t /*size*/) const override { return 1; }
  double count_probed(const keyed::Query& query) const override { return query.threshold.is_zero() ? 1 : 2; }

 private:
  static std::uint32_t key_at(std::uint64_t step) { return keyed::key_of(step / 2); }

  Ruler ruler_;
};

keyed::MakeKeyGenerator generators(const Settings& settings, NoChoices /*choices*/, Use /*use*/) {
  return [ruler = Ruler(settings)] { return std::make_unique<Cells>(ruler); };
}

}  // namespace

std::unique_ptr<keyed::Verifier> verifier(const Settings& settings) {
  return std::make_unique<Difference>(settings);
}

std::vector<SchemeFactory> schemes() {
  return {keyed::naive(), keyed::factory("cells", choose_nothing, generators)};
}

Decimal decimal_of(Distance radius) {
  Decimal decimal{radius.numerator};
  for (std::uint64_t rest = radius.denominator; rest > 1; rest /= 10) --decimal.exponent;
  return decimal;
}

}  // namespace nearjoin::index::numbers
