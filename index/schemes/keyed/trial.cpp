// Predicts what a key generator costs. On real text that follows no formula, so a part of the sample is
// joined with itself, the keys, meetings and comparisons are counted, and the counts are scaled up to the
// whole job.

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/keyed/sample.h"

namespace nearjoin::index::keyed {
namespace {

// Predicted nanoseconds.
constexpr double kProbeTime = 30;
constexpr double kEntryTime = 1.2;     // to compare a signature
constexpr double kCandidateTime = 15;  // for an entry whose signature is near
constexpr double kSweptKeyTime = 12;
constexpr double kSweptMeetingTime = 2;

constexpr double kMostKeys = 1 << 19;  // of a trial
constexpr double kLeastMeetings = 1 << 14;
constexpr double kMostMeetings = 1 << 19;

// Totals over the ordered pairs of a trial's values.
struct Counts {
  double values = 0;
  double stored = 0;
  double probed = 0;
  double keys = 0;       // of each value, stored or probed
  double distinct = 0;   // stored keys
  double meetings = 0;   // of a probe with another value's entry
  double of_a_size = 0;  // those of them that can match
  double candidates = 0;
  double comparing = 0;  // nanoseconds
  // Some of the keys and meetings may be those of the generator's own sweep.
  double swept_stored = 0;
  double swept_probed = 0;
  double swept_meetings = 0;
};

class Trial {
 public:
  Trial(const Planning& planning, KeyGenerator* generator)
      : planning_(planning),
        sample_(planning.profile<Sample>()),
        verifier_(planning.settings.metric->verifier(planning.settings)),
        generator_(generator),
        swept_sizes_(generator != nullptr && planning.use == Use::one_shot ? generator->swept_sizes() : 0) {}

  Query query(std::size_t i) const {
    const Distance threshold = planning_.settings.threshold;
    const std::uint32_t size = sample_.sketch(i).size;
    Query query{sample_[i], size, threshold, verifier_->partners(size, threshold)};
    if (planning_.use != Use::stored) query.partners.most = size;
    return query;
  }

  // Takes the first `count` values of the sample.
  Counts run(std::size_t count) {
    last_entries_.reserve(8 * count);
    std::vector<std::vector<std::uint32_t>> probes(count);
    for (std::uint32_t i = 0; i < count; ++i) map(i, probes[i]);
    counts_.distinct = static_cast<double>(last_entries_.size());
    compared_with_.assign(count, count);
    std::uint32_t asked = 0;
    const double enough = std::clamp(planning_.values, kLeastMeetings, kMostMeetings);
    for (; asked < count && counts_.meetings < enough; ++asked) reduce(asked, probes[asked]);
    for (double* total : {&counts_.meetings, &counts_.of_a_size, &counts_.candidates, &counts_.comparing,
                          &counts_.swept_meetings})
      *total *= static_cast<double>(count) / std::max(asked, 1U);
    counts_.values = static_cast<double>(count);
    return counts_;
  }

 private:
  static constexpr std::uint32_t kNoEntry = UINT32_MAX;

  struct Entry {
    std::uint32_t earlier;  // entry with the same key
    std::uint32_t value;
    std::uint8_t detail;
  };

  // A scan is like one key that every value has.
  void map(std::uint32_t value, std::vector<std::uint32_t>& probes) {
    std::vector<StoredKey> stored(generator_ == nullptr ? 1 : 0);
    probes.resize(stored.size());
    if (generator_ != nullptr) {
      generator_->add_stored(sample_[value], stored);
      generator_->add_probed(query(value), probes);
    }
    std::sort(probes.begin(), probes.end());
    counts_.stored += static_cast<double>(stored.size());
    counts_.probed += static_cast<double>(probes.size());
    counts_.keys += static_cast<double>(probes.size());
    if (sample_.sketch(value).size < swept_sizes_) {
      counts_.swept_stored += static_cast<double>(stored.size());
      counts_.swept_probed += static_cast<double>(probes.size());
    }
    for (const auto [key, detail] : stored) {
      std::uint32_t& last = last_entries_.try_emplace(key, kNoEntry).first->second;
      entries_.push_back({std::exchange(last, entries_.size()), value, detail});
      counts_.keys += std::binary_search(probes.begin(), probes.end(), key) ? 0 : 1;
    }
    probes.erase(std::unique(probes.begin(), probes.end()), probes.end());
  }

  void reduce(std::uint32_t value, std::span<const std::uint32_t> probes) {
    const Query asking = query(value);
    for (const std::uint32_t key : probes) {
      const auto last = last_entries_.find(key);
      if (last == last_entries_.end()) continue;
      for (std::uint32_t at = last->second; at != kNoEntry; at = entries_[at].earlier) {
        if (entries_[at].value != value) meet(asking, value, entries_[at]);
      }
    }
  }

  void meet(const Query& asking, std::uint32_t value, const Entry& entry) {
    ++counts_.meetings;
    const Sketch other = sample_.sketch(entry.value);
    if (other.size < asking.partners.least || other.size > asking.partners.most) return;
    if (other.size < swept_sizes_) return void(++counts_.swept_meetings);
    ++counts_.of_a_size;
    const std::uint32_t flips = std::popcount(other.signature ^ sample_.sketch(value).signature);
    if (flips > verifier_->most_flips(asking.size, other.size, asking.threshold)) return;
    ++counts_.candidates;
    if (generator_ != nullptr && !generator_->admits(asking, other.size, entry.detail)) return;
    if (std::exchange(compared_with_[entry.value], value) == value) return;
    counts_.comparing += verifying_time(planning_, *verifier_, other.size, sample_[entry.value].size());
  }

  const Planning& planning_;
  const Sample& sample_;
  std::unique_ptr<Verifier> verifier_;
  KeyGenerator* generator_;
  std::uint32_t swept_sizes_;
  std::vector<Entry> entries_;
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> last_entries_;  // by key
  std::vector<std::uint32_t> compared_with_;                              // for each value, the last query
  Counts counts_;
};

// Runs a trial on as many values as take a small part of the time of the work that is planned. If hardly any
// fit, there are so many keys that their number says enough.
Counts count(const Planning& planning, KeyGenerator* generator) {
  const auto& sample = planning.profile<Sample>();
  const std::size_t size = sample.trial_size(planning.values);
  Trial trial(planning, generator);
  if (generator == nullptr) return trial.run(size);

  Counts guessed{static_cast<double>(size)};
  double elements = 0;
  for (std::size_t i = 0; i < size; ++i) {
    elements += sample.sketch(i).size;
    guessed.stored += generator->count_stored(sample.sketch(i).size);
    guessed.probed += generator->count_probed(trial.query(i));
  }
  guessed.keys = guessed.stored + guessed.probed;
  guessed.distinct = guessed.stored;
  double room = std::min(1024 + planning.values * elements / guessed.values / 16, kMostKeys);
  std::size_t fitting = 0;
  for (; fitting < size; ++fitting) {
    room -=
        generator->count_stored(sample.sketch(fitting).size) + generator->count_probed(trial.query(fitting));
    if (room < 0) break;
  }
  return fitting < std::min<std::size_t>(size, 8) ? guessed : trial.run(fitting);
}

void note_fallback(const Sample& sample, const KeyGenerator& generator, Cost& cost) {
  std::size_t left = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const std::string_view fallback = generator.fallback_for(sample.sketch(i).size);
    if (fallback.empty()) continue;
    cost.fallback = fallback;
    ++left;
  }
  cost.fallback_share = static_cast<double>(left) / static_cast<double>(sample.size());
}

}  // namespace

Estimate estimate_keys(const Planning& planning, KeyGenerator* generator) {
  const Counts counts = count(planning, generator);
  const double values = planning.values;
  const double each = 1 / counts.values;
  // From a total over the trial's pairs to one value's share among all.
  const double scale = std::max(values - 1, 0.0) / std::max(counts.values * (counts.values - 1), 1.0);
  const double stored = counts.stored * each;
  // Distinct keys grow as a power of the values: the more that were shared in the trial, the smaller.
  const double growth = std::pow(counts.distinct / counts.stored, 2);
  Cost cost{.map = counts.keys * each,
            .comparisons = counts.meetings * scale * values,
            .reducers = counts.distinct * std::pow(values * each, growth)};

  if (generator != nullptr) note_fallback(planning.profile<Sample>(), *generator, cost);

  const bool is_stored = planning.use == Use::stored;
  const double slices = is_stored ? 1 : 1 + stored * values / entries_in_a_slice(values) / 4;
  const double entries = generator == nullptr ? counts.meetings : counts.of_a_size;
  const double posted = stored - counts.swept_stored * each + (is_stored && generator != nullptr ? 1 : 0);
  const double sweeping = (counts.swept_stored + counts.swept_probed * slices) * each * kSweptKeyTime +
                          counts.swept_meetings * scale * kSweptMeetingTime;
  return {cost,
          posted * posting_time(planning.use, kShape.width) + sweeping +
              (counts.probed - counts.swept_probed) * each * slices * kProbeTime +
              (entries * kEntryTime + counts.candidates * kCandidateTime + counts.comparing) * scale,
          stored};
}

}  // namespace nearjoin::index::keyed
