#pragma once

#include <cmath>

#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/ball.h"
#include "index/schemes/hamming/code_lookup.h"
#include "index/schemes/hamming/schemes.h"
#include "index/schemes/hamming/timing.h"

namespace nearjoin::index::hamming {

// A string's key. The strings of a ball are alike, so they are scattered, one to one, or they would crowd a
// few slots.
inline std::uint64_t key_of(std::uint64_t string) { return string * 0x9e3779b97f4a7c15; }
inline std::uint64_t string_of(std::uint64_t key) { return key * 0xf1de83e19937733d; }

// What ball1 and ball2 share. A code is stored under every string within some radius of it, and a query
// probes every string within the rest of its own. A code of several words is folded into one first, which can
// only bring codes closer.
template <typename BallLookup>
class BallScheme final : public Scheme {
 public:
  BallScheme(const Settings& settings, unsigned stored_radius)
      : arrangement_(settings.bits),
        key_bits_(std::min(settings.bits, 64U)),
        stored_radius_(stored_radius),
        planned_(settings.threshold) {}

  std::vector<TableShape> tables() const override { return {{key_bits_, arrangement_.words() + 1}}; }
  double count_entries(std::string_view /*value*/) const override {
    return ball_size(key_bits_, stored_radius_);
  }

  void post(unsigned /*table*/, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    const std::vector<std::uint64_t> codes = arrangement_.arrange(values);
    for (std::size_t i = 0; i < refs.size(); ++i) {
      const std::uint64_t* code = &codes[i * arrangement_.words()];
      for_each_in_ball(fold(code, arrangement_.words()), key_bits_, stored_radius_,
                       [&](std::uint64_t string) { out.put(key_of(string), code, refs[i]); });
    }
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    const CodeLayout layout{arrangement_.words() + 1, arrangement_.words()};
    const unsigned probed_radius = spec.threshold.whole() - std::min(spec.threshold.whole(), stored_radius_);
    const double entries = static_cast<double>(spec.indexed) * count_entries({});
    if (should_scan(spec, planned_, ball_size(key_bits_, probed_radius) * probe_time(0, 1),
                    scan_time(entries, keyed_width(layout.words)))) {
      return std::make_unique<ScanLookup>(spec, layout, arrangement_.arrange(spec.queries),
                                          [](const std::uint64_t* entry, unsigned words) {
                                            return *entry == key_of(fold(entry + 1, words));
                                          });
    }
    return std::make_unique<BallLookup>(spec, layout, arrangement_.arrange(spec.queries),
                                        Balls{key_bits_, stored_radius_, std::min(probed_radius, key_bits_)});
  }

 private:
  Arrangement arrangement_;
  unsigned key_bits_;
  unsigned stored_radius_;
  Distance planned_;
};

// Predicts the cost of a ball scheme that stores and probes so many keys for each value.
inline Estimate estimate_balls(const Planning& planning, double stored, double probed) {
  const unsigned words = words_for(planning.settings.bits);
  const double keys = std::exp2(std::min(planning.settings.bits, 64U));
  const double bucket = planning.values * stored / keys;
  return {{.map = std::max(stored, probed),
           .comparisons = planning.values * probed * bucket,
           .reducers = occupied_keys(keys, planning.values * stored)},
          stored * posting_time(planning.use, words + 1) + probed * probe_time(bucket, keyed_width(words)),
          stored};
}

}  // namespace nearjoin::index::hamming
