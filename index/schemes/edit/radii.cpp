#include "index/schemes/edit/radii.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/cancellation.h"
#include "index/schemes/edit/edit_share.h"
#include "index/schemes/edit/hashed_string.h"

namespace nearjoin::index::edit {
namespace {

using keyed::KeyGenerator;
using keyed::Query;
using keyed::StoredKey;

// The probes of splitting grow with the cube of the radius, so long strings are keyed by grams: stretches of
// one length, wherever they lie. A string is stored under one more than its radius, which no edit touches two
// of, and a query probes all that it has.
class Grams {
 public:
  // It serves the strings whose radius is past `widest`.
  Grams(EditModel model, EditShare share, std::uint32_t widest) : share_(share), gap_(model.swaps ? 1 : 0) {
    const double room = share.stretch_for_an_edit() * (widest + 1) / (widest + 2);
    length_ = static_cast<std::uint32_t>(std::clamp(room - gap_, 0.0, kLongest));
  }

  void add_stored(std::string_view value, std::vector<StoredKey>& out) {
    string_.assign(value);
    const std::uint64_t count = count_stored(string_.size());
    for_each_distinct(
        count, [&](std::uint64_t i) { return i * (string_.size() + gap_) / count; },
        [&](std::uint32_t key) { out.push_back({key}); });
  }
  void add_probed(std::string_view value, std::vector<std::uint32_t>& out) {
    string_.assign(value);
    for_each_distinct(count_probed(string_.size()), std::identity(),
                      [&](std::uint32_t key) { out.push_back(key); });
  }

  // At a low similarity the grams are empty, and all long strings share a key.
  std::uint32_t count_stored(std::uint32_t size) const { return length_ == 0 ? 1 : share_.radius(size) + 1; }
  std::uint32_t count_probed(std::uint32_t size) const {
    return length_ == 0 ? 1 : std::max(size + 1, length_) - length_;
  }

 private:
  static constexpr double kLongest = 32;
  static constexpr std::uint32_t kGramsBetweenPolls = 1 << 14;

  // Without repeats, or two strings of one letter would meet as often as the product of their sizes.
  template <typename Start, typename Visit>
  void for_each_distinct(std::uint32_t count, Start start_of, Visit visit) const {
    boost::unordered_flat_set<std::uint32_t> seen(std::min(count, kGramsBetweenPolls));
    for (std::uint32_t i = 0; i < count; ++i) {
      if (i % kGramsBetweenPolls == 0) stop_if_cancelled();
      const std::uint32_t start = start_of(i);
      const std::uint32_t key = keyed::key_of(string_.append(1, start, start + length_));
      if (seen.insert(key).second) visit(key);
    }
  }

  EditShare share_;
  std::uint32_t gap_;
  std::uint32_t length_ = 0;
  HashedString string_;
};

// Gives 0 if even one code point has a wider radius.
std::uint32_t longest_within(EditShare share, std::uint32_t radius) {
  std::uint32_t longest = 0;
  for (std::uint32_t step = (kMaxValueSize + 1) / 2; step > 0; step /= 2)
    longest += share.radius(longest + step) <= radius ? step : 0;
  return longest;
}

// Stores a string as the algorithm does at the radius of its size. A query asks each size for the edits that
// the two sizes allow.
class ByRadius final : public KeyGenerator {
 public:
  ByRadius(EditModel model, Distance threshold, const KeysAtRadius& keys_at)
      : model_(model),
        share_(model, threshold),
        widest_(share_.stretch_for_an_edit() >= kSelectiveStretch ? kWidestBesideSelectiveGrams : kWidest),
        longest_(longest_within(share_, widest_)),
        grams_(model, share_, widest_) {
    for (std::uint32_t radius = 0; radius <= widest_; ++radius) by_radius_.push_back(keys_at(radius));
  }

  void add_stored(std::string_view value, std::vector<StoredKey>& out) override {
    const std::uint32_t size = count_code_points(value);
    size <= longest_ ? keys_of(size).add_stored(value, out) : grams_.add_stored(value, out);
  }
  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    for_each_part(query, [&](KeyGenerator& keys, const Query& part) { keys.add_probed(part, out); });
    if (query.partners.most > longest_) grams_.add_probed(query.value, out);
  }

  double count_stored(std::uint32_t size) const override {
    return size <= longest_ ? keys_of(size).count_stored(size) : grams_.count_stored(size);
  }
  double count_probed(const Query& query) const override {
    double count = query.partners.most > longest_ ? grams_.count_probed(query.size) : 0;
    for_each_part(query,
                  [&](const KeyGenerator& keys, const Query& part) { count += keys.count_probed(part); });
    return count;
  }

  bool admits(const Query& query, std::uint32_t size, std::uint8_t detail) const override {
    return size > longest_ || keys_of(size).admits(part_for(query, size), size, detail);
  }
  std::string_view fallback_for(std::uint32_t size) const override {
    return by_radius_[0]->fallback_for(size);
  }

 private:
  // These decide which keys are stored, so they can never change.
  static constexpr std::uint32_t kWidest = 32;
  static constexpr std::uint32_t kWidestBesideSelectiveGrams = 8;
  static constexpr double kSelectiveStretch = 9;

  KeyGenerator& keys_of(std::uint32_t size) const { return *by_radius_[share_.radius(size)]; }

  Query part_for(const Query& query, std::uint32_t size) const {
    const std::uint32_t edits = EditShare(model_, query.threshold).most_edits(query.size, size);
    return {query.value, query.size, {edits}, {size, size}};
  }

  // Sizes that have the same keys and allow the same edits are asked together.
  template <typename Visit>
  void for_each_part(const Query& query, Visit visit) const {
    const std::uint32_t last = std::min(query.partners.most, longest_);
    for (std::uint32_t size = query.partners.least; size <= last;) {
      KeyGenerator& keys = keys_of(size);
      Query part = part_for(query, size);
      while (++size <= last && &keys_of(size) == &keys && part_for(query, size).threshold == part.threshold)
        part.partners.most = size;
      visit(keys, part);
    }
  }

  EditModel model_;
  EditShare share_;
  std::uint32_t widest_;   // of the radii that the algorithm serves
  std::uint32_t longest_;  // of the strings that have those
  Grams grams_;
  std::vector<std::unique_ptr<KeyGenerator>> by_radius_;
};

}  // namespace

std::uint32_t radius_at(EditModel model, const Settings& settings, std::uint32_t size) {
  return settings.has_similarity() ? EditShare(model, settings.threshold).radius(size)
                                   : settings.threshold.whole();
}

keyed::MakeKeyGenerator keys_for(EditModel model, const Settings& settings, KeysAtRadius keys_at) {
  if (!settings.has_similarity()) return std::bind_front(std::move(keys_at), settings.threshold.whole());
  return [model, threshold = settings.threshold, keys_at = std::move(keys_at)] {
    return std::make_unique<ByRadius>(model, threshold, keys_at);
  };
}

}  // namespace nearjoin::index::edit
