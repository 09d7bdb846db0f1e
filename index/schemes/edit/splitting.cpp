// splitting: a string is cut into d + 1 segments, and r edits leave one of the first r + 1 whole. If segment
// i is the first to follow as many edits as segments, it has shifted by at most i, and by at most r - i
// counted from the end (PassJoin). For osa a code point is left out between segments, so that a swap touches
// only one.

#include "index/schemes/edit/splitting.h"

#include <algorithm>

#include "index/schemes/edit/hashed_string.h"
#include "index/schemes/keyed/recipes.h"

namespace nearjoin::edit {
namespace {

using keyed::Keyer;
using keyed::Query;
using keyed::StoredKey;

constexpr double kBearableKeys = 1 << 14;

class Splitting final : public Keyer {
 public:
  explicit Splitting(const Settings& settings)
      : segments_(std::int64_t{settings.threshold.numerator} + 1),
        gap_(settings.metric == Metric::osa ? 1 : 0) {}

  void add_stored(std::string_view value, std::vector<StoredKey>& out) override {
    string_.assign(value);
    const std::int64_t size = string_.size();
    if (is_too_short(size)) return out.push_back({key_of_size(size)});
    for (std::int64_t i = 0; i < segments_; ++i)
      out.push_back({key(size, i, start(size, i), length(size, i))});
  }

  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    string_.assign(query.value);
    const std::int64_t radius = query.threshold.numerator;
    const std::int64_t least = query.partners.least;
    const std::int64_t most = query.partners.most;
    if (is_too_short(least)) {
      const std::int64_t last = std::min({most, shortest_split() - 1, kSizesToldApart});
      for (std::int64_t size = std::min(least, last); size <= last; ++size) out.push_back(key_of_size(size));
    }
    for (std::int64_t size = std::max(least, shortest_split()); size <= most; ++size) {
      const std::int64_t longer_by = query.size - size;
      for (std::int64_t i = 0; i <= radius; ++i) {
        const std::int64_t home = start(size, i);
        const std::int64_t count = length(size, i);
        const std::int64_t last = std::min(home + std::min(i, longer_by + radius - i), query.size - count);
        for (std::int64_t at = home + std::max({-i, longer_by - radius + i, -home}); at <= last; ++at)
          out.push_back(key(size, i, at, count));
      }
    }
  }

  double count_stored(std::uint32_t size) const override {
    return is_too_short(size) ? 1 : static_cast<double>(segments_);
  }

  double count_probed(const Query& query) const override {
    const double radius = query.threshold.numerator;
    const std::int64_t end = std::int64_t{query.partners.most} + 1;
    const std::int64_t split = std::clamp<std::int64_t>(shortest_split(), query.partners.least, end);
    return static_cast<double>(std::min(split - query.partners.least, kSizesToldApart)) +
           static_cast<double>(end - split) * (radius * radius / 3 + radius + 1);
  }

 private:
  // So that a vast radius takes few probes.
  static constexpr std::int64_t kSizesToldApart = 256;

  std::int64_t shortest_split() const { return segments_ + (segments_ - 1) * gap_; }
  // Such strings are keyed by their size alone.
  bool is_too_short(std::int64_t size) const { return size < shortest_split(); }
  std::uint32_t key_of_size(std::int64_t size) const { return key(std::min(size, kSizesToldApart), 0, 0, 0); }

  std::int64_t start(std::int64_t size, std::int64_t segment) const {
    return segment * (size + gap_) / segments_;
  }
  std::int64_t length(std::int64_t size, std::int64_t segment) const {
    return start(size, segment + 1) - start(size, segment) - gap_;
  }
  std::uint32_t key(std::int64_t size, std::int64_t segment, std::int64_t at, std::int64_t count) const {
    return keyed::key_of(string_.append(0, at, at + count) + (size << 24 | segment) * 0xff51afd7ed558ccd);
  }

  std::int64_t segments_;
  std::int64_t gap_;
  HashedString string_;
};

class ByLength final : public Keyer {
 public:
  ByLength(const Settings& settings, std::uint32_t longest_short, std::unique_ptr<Keyer> for_short)
      : longest_short_(longest_short), short_(std::move(for_short)), long_(settings) {}

  void add_stored(std::string_view value, std::vector<StoredKey>& out) override {
    count_code_points(value) <= longest_short_ ? short_->add_stored(value, out)
                                               : long_.add_stored(value, out);
  }
  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    if (query.partners.least <= longest_short_) short_->add_probed(for_short(query), out);
    if (query.partners.most > longest_short_) long_.add_probed(for_long(query), out);
  }
  double count_stored(std::uint32_t size) const override {
    return size <= longest_short_ ? short_->count_stored(size) : long_.count_stored(size);
  }
  double count_probed(const Query& query) const override {
    return (query.partners.least <= longest_short_ ? short_->count_probed(for_short(query)) : 0) +
           (query.partners.most > longest_short_ ? long_.count_probed(for_long(query)) : 0);
  }
  bool admits(const Query& query, std::uint32_t size, std::uint8_t detail) const override {
    return size > longest_short_ || short_->admits(query, size, detail);
  }

 private:
  Query for_short(Query query) const {
    query.partners.most = std::min(query.partners.most, longest_short_);
    return query;
  }
  Query for_long(Query query) const {
    query.partners.least = std::max(query.partners.least, longest_short_ + 1);
    return query;
  }

  std::uint32_t longest_short_;
  std::unique_ptr<Keyer> short_;
  Splitting long_;
};

keyed::MakeKeyer keyers(const Settings& settings, const Plan& /*plan*/) {
  return
      [edits = Settings{settings.metric, settings.threshold}] { return std::make_unique<Splitting>(edits); };
}

// The largest size up to `longest` at which neither a string nor a query for it has too many keys.
std::uint32_t longest_bearable(const Keyer& keyer, Distance threshold, std::uint32_t longest) {
  const auto is_bearable = [&](std::uint32_t size) {
    const auto query_size = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(std::uint64_t{size} + threshold.numerator, kMaxValueSize));
    return keyer.count_stored(size) <= kBearableKeys &&
           keyer.count_probed({{}, query_size, threshold, {size, size}}) <= 16 * kBearableKeys;
  };
  std::uint32_t size = 0;
  while (size < longest && is_bearable(size + 1)) ++size;
  return size;
}

}  // namespace

std::unique_ptr<Keyer> split_long_strings(const Settings& settings, const Plan& plan,
                                          std::unique_ptr<Keyer> for_short) {
  return std::make_unique<ByLength>(settings, plan.longest_short, std::move(for_short));
}

Plan plan_short_strings(const Planning& planning, keyed::KeyerFactory* keyers, std::uint32_t longest) {
  const Settings& settings = planning.settings;
  Plan plan = keyed::plain_plan(planning);
  plan.longest_short = longest;
  plan.longest_short = longest_bearable(*keyers(settings, plan)(), settings.threshold, longest);
  return plan;
}

const Recipe kSplitting = keyed::keyed_recipe<keyers>(Algorithm::splitting, keyed::plain_plan);

}  // namespace nearjoin::edit
