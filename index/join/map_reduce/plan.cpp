// The steps before the map: a sample, and from it the scheme, the reducers and the hot keys.

#include <algorithm>
#include <cmath>

#include "base/coding.h"
#include "base/distinct.h"
#include "base/hashing.h"
#include "index/join/map_reduce/keys.h"
#include "index/join/map_reduce/steps.h"
#include "index/kernels/hamming.h"
#include "index/schemes/keyed/key_generator.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kBatchRows = 1 << 14;
constexpr std::uint64_t kRowsOfOneTask = 1 << 20;
constexpr std::size_t kMostKeysCounted = 1 << 21;
constexpr std::size_t kLeastSightings = 8;  // of a hot key in the sample; fewer may be chance
constexpr double kReducerBytes = 512 << 20;
constexpr double kBytesBesideAValue = 140;  // in a reducer
constexpr double kMostClasses = 1 << 17;

struct SampledValue {
  std::uint32_t lot;  // by which the sample is shuffled
  std::string value;

  auto operator<=>(const SampledValue&) const = default;
};

// Returns the sampled values in a random order that does not depend on the order of the pieces.
Values unpack(std::string_view samples, Settings& settings) try {
  std::vector<SampledValue> sampled;
  unsigned bits = 0;
  for (Decoder pieces(samples); !pieces.done();) {
    bits = std::max(bits, static_cast<unsigned>(pieces.number()));
    for (Decoder values(pieces.bytes()); !values.done();)
      sampled.push_back({static_cast<std::uint32_t>(values.number()), std::string(values.bytes())});
  }
  if (bits > 0) settings.bits = bits;
  std::ranges::sort(sampled);
  Values sample;
  for (auto& [lot, value] : sampled) {
    if (settings.metric->has_codes()) value.resize(words_for(settings.bits) * sizeof(std::uint64_t));
    sample.push_back(value);
  }
  return sample;
} catch (const Error&) {
  throw Error(ErrorCode::bad_value, "the samples are cut short, or are not what the sample step wrote");
}

void choose_scheme(Job& job, const Values& sample) {
  Distinct distinct;
  for (std::size_t i = 0; i < sample.size() && distinct.size() < formats::kSampleSize; ++i)
    distinct.number(sample[i]);
  Values few;
  for (const std::string_view value : distinct.strings()) few.push_back(value);

  // A cluster may take on what one machine could not, but not what would stall each of its tasks.
  refuse_if_hopeless(job.settings, {Use::map_reduce, std::min(job.rows, kRowsOfOneTask), few});
  const Workload workload{Use::map_reduce, job.rows, few};
  job.plan = choose_plan(job.settings, workload);
  for (const Cost& cost : forecast(job.settings, workload).costs) {
    if (cost.algorithm == job.plan.algorithm) job.predicted_keys = cost.communication;
  }
}

// The keys of the first rows of a sample, sorted: each once for every row that has it.
struct KeyCensus {
  std::vector<TableKey> keys;
  std::size_t rows = 0;
};

KeyCensus take_census(const Job& job, const Values& sample) {
  const JobScheme scheme(job);
  KeyCensus census;
  std::vector<std::pair<TableKey, std::size_t>> seen;
  for_each_few(sample.views(), [&](std::size_t /*first*/, ValueSpan few) {
    if (census.keys.size() >= kMostKeysCounted) return;
    seen.clear();
    scheme.for_each_key(few,
                        [&](std::size_t row, TableKey key, auto /*role*/) { seen.emplace_back(key, row); });
    std::ranges::sort(seen);
    seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
    for (const auto& [key, row] : seen) census.keys.push_back(key);
    census.rows += few.size();
  });
  std::ranges::sort(census.keys);
  return census;
}

// A key's work grows with the square of its rows. It is hot if that is more than one class's share of all the
// work, and then gets as many groups as bring a cell down to that share.
std::vector<HotKey> find_hot_keys(const Job& job, const KeyCensus& census, double hot_rows) {
  const double scale = static_cast<double>(job.rows) / static_cast<double>(census.rows);
  std::vector<std::pair<TableKey, double>> common;
  double all_work = 0;
  for (auto first = census.keys.begin(), end = first; first != census.keys.end(); first = end) {
    while (end != census.keys.end() && *end == *first) ++end;
    const auto sightings = static_cast<double>(end - first);
    const double work = sightings * (sightings - 1) * scale * scale;
    all_work += work;
    if (sightings >= kLeastSightings) common.emplace_back(*first, work);
  }
  const double share = std::max(all_work / job.classes, hot_rows * hot_rows);
  std::vector<HotKey> hot_keys;
  for (const auto& [key, work] : common) {
    if (work > share)
      hot_keys.push_back({key, static_cast<unsigned>(std::ceil(std::sqrt(2 * work / share)))});
  }
  return hot_keys;
}

}  // namespace

std::string sample_rows(const Settings& settings, const formats::RowSet& rows, std::uint64_t every) {
  std::string values;
  bool has_values = false;
  rows.read(kBatchRows, [&](const formats::Rows& batch) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const std::string_view value = batch.values[row];
      if (value.empty()) continue;
      has_values = true;
      const std::uint32_t lot = keyed::key_of(hash_bytes(value) + batch.lines[row]);
      if (lot % every != 0) continue;
      put_number(values, lot);
      put_bytes(values, value);
    }
  });
  std::string sample;
  put_number(sample, has_values ? settings.bits : 0);
  put_bytes(sample, values);
  return sample;
}

Job plan_job(Settings settings, std::string_view samples, const JobOptions& options) {
  settings.reducers = 1;  // the naive scheme is one key, which is split like any other that is hot
  const Values sample = unpack(samples, settings);
  Job job{.settings = std::move(settings),
          .rows = std::max<std::uint64_t>(options.rows, sample.size()),
          .across = options.across,
          .classes = options.least_classes};
  choose_scheme(job, sample);
  if (sample.empty()) return job;

  const KeyCensus census = take_census(job, sample);
  const double keys = static_cast<double>(job.rows) * static_cast<double>(census.keys.size()) /
                      static_cast<double>(census.rows);
  const double row_bytes =
      kBytesBesideAValue + static_cast<double>(sample.bytes()) / static_cast<double>(sample.size());
  // However many keys a row has, a reducer gets it only once.
  if (static_cast<double>(job.rows) * row_bytes > kReducerBytes) {
    const double needed = std::min(std::ceil(keys * row_bytes / kReducerBytes), kMostClasses);
    job.classes = std::max(job.classes, static_cast<std::uint32_t>(needed));
  }
  job.hot_keys = find_hot_keys(job, census, static_cast<double>(options.hot_rows));
  return job;
}

}  // namespace nearjoin::index
