// ball1: a code is stored under itself, and a query probes every string within the radius. The stored code's
// own key owns the pair. In a self-join a code probes only the smaller strings.

#include "index/schemes/hamming/ball_scheme.h"

namespace nearjoin::index::hamming {
namespace {

class Ball1Lookup final : public CodeLookup {
 public:
  Ball1Lookup(const LookupSpec& spec, CodeLayout layout, std::vector<std::uint64_t> codes, Balls balls)
      : CodeLookup(spec, layout, std::move(codes)), balls_(balls) {}

  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    const std::uint64_t own = fold(code_of(query), layout_.words);
    const std::uint64_t largest = spec_.first_own_ref ? own : ~std::uint64_t{0};
    for_each_in_ball(own, balls_.bits, balls_.probed_radius,
                     [&](std::uint64_t string) { out.push(key_of(string), query, string <= largest); });
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    match_codes(buckets, origins, limits, out,
                [&](std::uint64_t key, const std::uint64_t* query, const std::uint64_t* entry) {
                  if (*entry != key) return Claim::none;
                  return key == key_of(fold(query, layout_.words)) ? Claim::from_newer : Claim::outright;
                });
  }

 private:
  Balls balls_;
};

Estimate estimate(const Planning& planning, NoChoices /*choices*/) {
  const double ball = ball_size(std::min(planning.settings.bits, 64U), radius_of(planning.settings));
  return estimate_balls(planning, 1, planning.use != Use::stored ? (ball + 1) / 2 : ball);
}

std::unique_ptr<Scheme> make(const Settings& settings, NoChoices /*choices*/, Use /*use*/) {
  return std::make_unique<BallScheme<Ball1Lookup>>(settings, 0);
}

}  // namespace

SchemeFactory ball1() { return scheme_factory("ball1", choose_nothing, estimate, make); }

}  // namespace nearjoin::index::hamming
