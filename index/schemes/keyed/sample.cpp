#include "index/schemes/keyed/sample.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/hashing.h"

namespace nearjoin::index::keyed {
namespace {

// Values of 4 to 19 elements, drawn evenly.
Values made_up(const Verifier& verifier) {
  constexpr std::uint32_t kCount = 256;
  std::mt19937_64 random(kCount);
  Values values;
  for (std::uint32_t i = 0; i < kCount; ++i) values.push_back(verifier.example(4 + i % 16, random));
  return values;
}

}  // namespace

Sample::Sample(const Settings& settings, const Values& sample) {
  const std::unique_ptr<Verifier> verifier = settings.metric->verifier(settings);
  const Values invented = sample.empty() ? made_up(*verifier) : Values();
  std::vector<std::pair<std::uint64_t, std::string_view>> hashed;
  for (const std::string_view value : (sample.empty() ? invented : sample).views())
    hashed.emplace_back(hash_bytes(value), value);
  std::sort(hashed.begin(), hashed.end());
  hashed.erase(std::unique(hashed.begin(), hashed.end()), hashed.end());
  for (const auto& [hash, value] : hashed) {
    values_.push_back(value);
    sketches_.push_back(verifier->sketch(value));
  }
}

std::size_t Sample::trial_size(double values) const {
  return std::min(size(), static_cast<std::size_t>(3 * std::sqrt(values)) + 1);
}

// A large stored value is read from RocksDB, or derived from its text.
double verifying_time(const Planning& planning, const Verifier& verifier, std::uint32_t size,
                      std::size_t bytes) {
  const double fetching = bytes < 512 ? 90 : 2000 + static_cast<double>(bytes);
  return verifier.rejection_time(size, planning.settings.threshold) +
         (planning.use == Use::stored ? fetching : 0);
}

}  // namespace nearjoin::index::keyed
