// ball2: meet in the middle. A code is stored under every string within half the radius, rounded up, and a
// query probes every string within the rest, so two codes within the radius share at least one string.
//
// They mostly share many, and the pair must be reported once. The smallest shared string owns it. A bucket
// cannot see the other buckets, so is_smallest_between() decides that from the two codes alone.

#include "index/schemes/hamming/ball_scheme.h"

namespace nearjoin::index::hamming {
namespace {

unsigned stored_radius(const Settings& settings) { return (radius_of(settings) + 1) / 2; }

// Whether a string at which two codes meet is the smallest such string. It walks down from the top bit,
// spending each side's flips as the string demands. At each one in the string it asks whether a zero would
// have done: that is so if both sides can afford the zero, and the flips that they then have left can bridge
// the lower bits in which the codes differ. The test is one sign bit, so that it needs no branches.
bool is_smallest_between(std::uint64_t string, std::uint64_t stored, std::uint64_t query, Balls balls) {
  auto stored_flips = static_cast<int>(balls.stored_radius);
  auto query_flips = static_cast<int>(balls.probed_radius);
  int differing = std::popcount(stored ^ query);
  for (std::uint64_t left = string | stored | query; left != 0;) {
    const int position = 63 - std::countl_zero(left);
    left ^= std::uint64_t{1} << position;
    const auto bit = static_cast<int>(string >> position & 1);
    const auto in_stored = static_cast<int>(stored >> position & 1);
    const auto in_query = static_cast<int>(query >> position & 1);
    differing -= in_stored ^ in_query;
    const int stored_spare = stored_flips - in_stored;
    const int query_spare = query_flips - in_query;
    if (((bit - 1) | stored_spare | query_spare | (stored_spare + query_spare - differing)) >= 0)
      return false;
    stored_flips -= in_stored ^ bit;
    query_flips -= in_query ^ bit;
  }
  return true;
}

class Ball2Lookup final : public CodeLookup {
 public:
  Ball2Lookup(const LookupSpec& spec, CodeLayout layout, std::vector<std::uint64_t> codes, Balls balls)
      : CodeLookup(spec, layout, std::move(codes)), balls_(balls) {}

  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    for_each_in_ball(fold(code_of(query), layout_.words), balls_.bits, balls_.probed_radius,
                     [&](std::uint64_t string) { out.push(key_of(string), query); });
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    match_codes(buckets, origins, limits, out,
                [&](std::uint64_t key, const std::uint64_t* query, const std::uint64_t* entry) {
                  if (*entry != key || is_left_to_other_side(query, entry + 1)) return Claim::none;
                  const bool owns = is_smallest_between(string_of(key), fold(entry + 1, layout_.words),
                                                        fold(query, layout_.words), balls_);
                  return owns ? Claim::outright : Claim::none;
                });
  }

 private:
  Balls balls_;
};

Estimate estimate(const Planning& planning, NoChoices /*choices*/) {
  const unsigned bits = std::min(planning.settings.bits, 64U);
  const double probed = ball_size(bits, radius_of(planning.settings) / 2);
  Estimate estimate = estimate_balls(planning, ball_size(bits, stored_radius(planning.settings)), probed);
  // Codes that meet are mostly near, and each such meeting asks who owns it.
  estimate.nanoseconds += 3.0 * bits * estimate.cost.comparisons / std::max(planning.values, 1.0);
  return estimate;
}

std::unique_ptr<Scheme> make(const Settings& settings, NoChoices /*choices*/, Use /*use*/) {
  return std::make_unique<BallScheme<Ball2Lookup>>(settings, stored_radius(settings));
}

}  // namespace

SchemeFactory ball2() { return scheme_factory("ball2", choose_nothing, estimate, make); }

}  // namespace nearjoin::index::hamming
