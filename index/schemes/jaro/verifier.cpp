#include "index/schemes/jaro/overlap_bound.h"
#include "index/schemes/jaro/schemes.h"
#include "index/text/unicode.h"

namespace nearjoin::index::jaro {
namespace {

constexpr unsigned kClasses = 26;
constexpr unsigned kInitials = 64 - 2 * kClasses;

// Code points fall into classes. A signature has one bit for each class that occurs, and another if it occurs
// twice, so a code point that the other string lacks flips at most one. Of the remaining bits, the first code
// point sets one. Strings that start differently thus use up two of the flips that only a prefix would earn.
class JaroWinklerVerifier final : public keyed::Verifier {
 public:
  std::uint32_t size_of(std::string_view value) const override { return count_code_points(value); }

  keyed::Sketch sketch(std::string_view value) override {
    std::uint32_t size = 0;
    std::uint64_t once = 0;
    std::uint64_t twice = 0;
    for (std::size_t at = 0; at < value.size(); ++size) {
      const std::uint64_t bit = std::uint64_t{1} << next_code_point(value, at) % kClasses;
      twice |= once & bit;
      once |= bit;
    }
    const std::uint64_t initial = std::uint64_t{1} << code_point_at(value, 0) % kInitials;
    return {size, (initial << kClasses | twice) << kClasses | once};
  }

  keyed::Sizes partners(std::uint32_t size, Distance limit) const override {
    return OverlapBound(limit, kLongestWinklerPrefix).partners(size);
  }

  // The overlap is not rounded, for that would make the bound waver with the size.
  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    const auto left_over = [&](std::uint32_t prefix) {
      return size + other_size - 2 * OverlapBound(limit, prefix).least_overlap(size, other_size);
    };
    return static_cast<std::uint32_t>(
        std::min(std::max(left_over(kLongestWinklerPrefix), left_over(0) + 2), 64.0));
  }

  void set_query(std::string_view query) override { pattern_.assign(query); }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const Distance found = pattern_.distance(value);
    return found <= limit ? std::optional(found) : std::nullopt;
  }

  double rejection_time(double size, Distance /*limit*/) const override {
    return 25 + size * (size <= MatchMasks::kCapacity ? 3 : 10);
  }

 private:
  JaroWinklerPattern pattern_;
};

}  // namespace

std::unique_ptr<keyed::Verifier> verifier() { return std::make_unique<JaroWinklerVerifier>(); }

}  // namespace nearjoin::index::jaro
