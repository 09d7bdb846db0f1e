#include "index/schemes/keyed/sample.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "index/hashing.h"
#include "index/metrics/jaccard.h"

namespace nearjoin::keyed {
namespace {

// Strings of 4 to 19 letters, or sets of 4 to 19 tokens, drawn evenly.
Values made_up(Metric metric) {
  constexpr std::size_t kCount = 256;
  constexpr std::uint64_t kTokens = 1 << 14;
  std::mt19937_64 random(kCount);
  Values values;
  for (std::size_t i = 0; i < kCount; ++i) {
    const std::size_t size = 4 + i % 16;
    std::string value;
    for (std::size_t at = 0; at < size; ++at) {
      if (metric != Metric::jaccard) {
        value += static_cast<char>('a' + random() % 26);
        continue;
      }
      const std::uint64_t number = at * (kTokens / size) + random() % (kTokens / size);
      const TokenHash token{number * (~std::uint64_t{0} / kTokens), key_of(number)};
      value.append(reinterpret_cast<const char*>(&token), sizeof token);
    }
    values.push_back(value);
  }
  return values;
}

}  // namespace

Sample::Sample(const Settings& settings, const Values& sample) {
  const Values invented = sample.empty() ? made_up(settings.metric) : Values();
  std::vector<std::pair<std::uint64_t, std::string_view>> hashed;
  for (const std::string_view value : (sample.empty() ? invented : sample).views())
    hashed.emplace_back(hash_bytes(value), value);
  std::sort(hashed.begin(), hashed.end());
  hashed.erase(std::unique(hashed.begin(), hashed.end()), hashed.end());
  const std::unique_ptr<Measure> measure = make_measure(settings.metric);
  for (const auto& [hash, value] : hashed) {
    values_.push_back(value);
    sketches_.push_back(measure->sketch(value));
  }
}

std::size_t Sample::trial_size(double values) const {
  return std::min(size(), static_cast<std::size_t>(3 * std::sqrt(values)) + 1);
}

}  // namespace nearjoin::keyed
