#include "index/kernels/jaccard.h"
#include "index/schemes/jaccard/schemes.h"

namespace nearjoin::index::jaccard {
namespace {

using keyed::as_size;
using keyed::Sizes;
using keyed::Sketch;

// Each token flips one bit of the signature, so those that both sets have cancel.
class JaccardVerifier final : public keyed::Verifier {
 public:
  std::uint32_t size_of(std::string_view value) const override { return token_count(value); }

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
            as_size(limit.denominator * size / shared)};
  }

  // Rounding makes the exact bound waver with the size, so this is the fraction's.
  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    if (limit.numerator >= limit.denominator) return 64;
    return std::min<std::uint64_t>(
        limit.numerator * (size + other_size) / (2ULL * limit.denominator - limit.numerator), 64);
  }

  void set_query(std::string_view query) override { query_ = query; }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    return jaccard_distance(query_, value, limit);
  }

  double rejection_time(double size, Distance limit) const override {
    return 20 + 5 * size * static_cast<double>(limit.numerator) / static_cast<double>(limit.denominator);
  }

  std::string example(std::uint32_t size, std::mt19937_64& random) const override {
    constexpr std::uint64_t kTokens = 1 << 14;
    std::string set;
    for (std::uint64_t at = 0; at < size; ++at) {
      const std::uint64_t number = at * (kTokens / size) + random() % (kTokens / size);
      const TokenHash token{number * (~std::uint64_t{0} / kTokens), keyed::key_of(number)};
      set.append(reinterpret_cast<const char*>(&token), sizeof token);
    }
    return set;
  }

 private:
  std::string_view query_;
};

}  // namespace

std::unique_ptr<keyed::Verifier> verifier() { return std::make_unique<JaccardVerifier>(); }

}  // namespace nearjoin::index::jaccard
