// Each entry and each probe says where its deletions lie in the subsequence that they leave. A deletion from
// either string costs an edit, but two at the same place are one substitution, and two at neighbouring places
// may be one swap (Bocek, Hunt and Stiller's FastSS). So hardly any pair is measured in vain.

#include "index/schemes/edit/deletion_sweep.h"

#include <array>
#include <bit>
#include <numeric>

#include "base/check.h"
#include "index/schemes/edit/hashed_string.h"

namespace nearjoin::index::edit {
namespace {

// The places of up to two deletions, in four bits each. The earlier is in the low ones.
using Places = std::uint8_t;
constexpr unsigned kNowhere = 15;
static_assert(kLongestSwept < kNowhere);

constexpr Places places_of(unsigned first = kNowhere, unsigned second = kNowhere) {
  return second << 4 | first;
}

// Calls visit(size, hash, places) for what each choice of `least` to `most` deletions leaves.
template <typename Visit>
void for_each_subsequence(const HashedString& string, std::uint32_t least, std::uint32_t most,
                          const Visit& visit) {
  constexpr std::uint64_t kSpread = 0x9e3779b97f4a7c15;
  const std::uint32_t size = string.size();
  const auto emit = [&](unsigned deletions, std::uint64_t hash, Places places) {
    visit(size - deletions, (hash ^ hash >> 32) * kSpread, places);
  };
  if (least == 0) emit(0, string.append(0, 0, size), places_of());
  for (std::uint32_t first = 0; first < size; ++first) {
    const std::uint64_t before = string.append(0, 0, first);
    if (least <= 1) emit(1, string.append(before, first + 1, size), places_of(first));
    for (std::uint32_t second = first + 1; most == 2 && second < size; ++second)
      emit(2, string.append(string.append(before, first + 1, second), second + 1, size),
           places_of(first, second - 1));
  }
}

// Returns the fewest edits that two strings' deletions can stand for.
unsigned edits_for(EditModel model, Places ours, Places theirs) {
  const std::array<int, 4> at{ours & 15, ours >> 4, theirs & 15, theirs >> 4};
  const auto is_one_edit = [&](unsigned a, unsigned b) {
    return model.substitutes && at[a] != kNowhere && at[b] != kNowhere &&
           std::abs(at[a] - at[b]) <= (model.swaps ? 1 : 0);
  };
  const unsigned deletions = at.size() - std::ranges::count(at, kNowhere);
  if (is_one_edit(0, 2) && is_one_edit(1, 3)) return deletions - 2;
  return deletions -
         (is_one_edit(0, 2) || is_one_edit(0, 3) || is_one_edit(1, 2) || is_one_edit(1, 3) ? 1 : 0);
}

class DeletionSweep final : public Sweep {
 public:
  DeletionSweep(EditModel model, std::uint32_t radius, ValueSpan values, Stretch posted)
      : model_(model),
        radius_(radius),
        values_(values),
        posted_(posted),
        longest_(count_code_points(values[posted.end - 1])) {
    DCHECK(is_swept_at(radius) && longest_ <= kLongestSwept);
    list_what_fits();
    share_out_slots();
    post();
  }

  void join(Stretch stretch, const HitSink& sink) const override {
    Room room{.pattern = EditPattern(model_), .is_measured = std::vector<bool>(posted_.end - posted_.begin)};
    for (std::size_t first = stretch.begin; first < stretch.end; first += kQueriesAtOnce) {
      stop_if_cancelled();
      const std::size_t end = std::min(first + kQueriesAtOnce, stretch.end);
      list_probes({first, end}, room);
      for (std::size_t query = first; query < end; ++query)
        measure(query, meet(query, query - first, room), room);
      if (room.hits.empty() || (room.hits.size() < kHitsAtOnce && end < stretch.end)) continue;
      sink(room.hits, {});
      room.hits.clear();
    }
  }

 private:
  static constexpr std::uint32_t kBetweenPolls = 256;
  static constexpr std::size_t kQueriesAtOnce = 16;  // whose reads from memory overlap
  // The length of a slot cannot be predicted, so entries are read so many at a time, even past its end.
  static constexpr std::size_t kBlock = 4;
  static constexpr std::size_t kHitsAtOnce = 1 << 12;
  static constexpr std::size_t kMostProbes = (kLongestSwept + 2) * (kLongestSwept + 3) / 2;  // of a query

  // A slot's entries are in order of position.
  struct Entry {
    std::uint32_t position;
    std::uint32_t hash_and_places;
  };
  struct Probe {
    std::uint32_t slot;
    std::uint32_t hash_and_places;
  };

  // What one call of join() works in.
  struct Room {
    HashedString string;
    EditPattern pattern;
    std::array<Probe, kQueriesAtOnce * kMostProbes> probes;
    std::array<std::uint32_t, kQueriesAtOnce + 1> first_probes{};  // of each query
    std::vector<std::uint32_t> met;
    std::vector<bool> is_measured;  // for each posted string
    std::vector<Hit> hits;
  };

  Probe probe_for(std::uint32_t size, std::uint64_t hash, Places places) const {
    const std::uint32_t slot = (hash >> 32) * (first_slots_[size + 1] - first_slots_[size]) >> 32;
    return {first_slots_[size] + slot, static_cast<std::uint32_t>(hash >> 16 << 8) | places};
  }

  void list_what_fits() {
    std::vector<Places> all{places_of()};
    for (unsigned first = 0; first < kNowhere; ++first) {
      for (unsigned second = radius_ == 2 ? first : kNowhere; second <= kNowhere; ++second)
        all.push_back(places_of(first, second));
    }
    for (const Places ours : all) {
      for (const Places theirs : all) fits_[ours][theirs] = edits_for(model_, ours, theirs) <= radius_;
    }
  }

  template <typename Visit>
  void for_each_entry(const Visit& visit) const {
    HashedString string;
    for (std::uint32_t position = posted_.begin; position < posted_.end; ++position) {
      if (position % kBetweenPolls == 0) stop_if_cancelled();
      string.assign(values_[position]);
      for_each_subsequence(string, 0, radius_,
                           [&](auto... subsequence) { visit(position, probe_for(subsequence...)); });
    }
  }

  // Strings come in order of size. So if each size of subsequence has its own slots, few are in use at a
  // time, and those stay in the cache.
  void share_out_slots() {
    constexpr std::uint32_t kEntriesInASlot = 2;
    std::array<std::uint32_t, kLongestSwept + 1> entries{};
    ValueSpan left = values_.subspan(posted_.begin, posted_.end - posted_.begin);
    for (std::uint32_t size = 1; size <= longest_; ++size) {
      const auto is_short = [&](std::string_view value) { return count_code_points(value) <= size; };
      const std::uint32_t strings = std::ranges::partition_point(left, is_short) - left.begin();
      left = left.subspan(strings);
      entries[size] += strings;
      entries[size - 1] += strings * size;
      if (radius_ == 2 && size >= 2) entries[size - 2] += strings * (size * (size - 1) / 2);
    }
    for (std::uint32_t size = 0; size <= kLongestSwept; ++size)
      first_slots_[size + 1] = first_slots_[size] + entries[size] / kEntriesInASlot + 1;
  }

  void post() {
    starts_.resize(first_slots_.back() + 2);
    for_each_entry([&](std::uint32_t /*position*/, Probe key) { ++starts_[key.slot + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_ = std::make_unique_for_overwrite<Entry[]>(starts_.back() + kBlock);
    std::fill_n(&entries_[starts_.back()], kBlock, Entry{.position = UINT32_MAX});
    for_each_entry([&](std::uint32_t position, Probe key) {
      entries_[starts_[key.slot + 1]++] = {position, key.hash_and_places};
    });
  }

  void list_probes(Stretch queries, Room& room) const {
    std::uint32_t count = 0;
    for (std::size_t i = 0; i < queries.end - queries.begin; ++i) {
      room.string.assign(values_[queries.begin + i]);
      const std::uint32_t least = std::max(room.string.size(), longest_ + 1) - longest_;
      if (least <= radius_) {
        for_each_subsequence(room.string, least, radius_, [&](auto... subsequence) {
          room.probes[count] = probe_for(subsequence...);
          __builtin_prefetch(&starts_[room.probes[count++].slot]);
        });
      }
      room.first_probes[i + 1] = count;
    }
    for (const Probe probe : std::span(room.probes).first(count))
      __builtin_prefetch(entries_.get() + starts_[probe.slot]);
  }

  // Returns the positions of the earlier strings that may be near the query, some more than once.
  std::span<const std::uint32_t> meet(std::uint32_t query, std::size_t listed_as, Room& room) const {
    std::size_t count = 0;
    for (std::size_t i = room.first_probes[listed_as]; i < room.first_probes[listed_as + 1]; ++i) {
      const Probe probe = room.probes[i];
      const Entry* entry = entries_.get() + starts_[probe.slot];
      const Entry* end = entries_.get() + starts_[probe.slot + 1];
      if (const std::size_t most = count + (end - entry) + kBlock; room.met.size() < most)
        room.met.resize(2 * most);
      std::uint32_t* met = room.met.data();
      const std::array<bool, 256>& fits = fits_[static_cast<Places>(probe.hash_and_places)];
      do {
#pragma GCC unroll 4
        for (const auto [position, hash_and_places] : std::span<const Entry, kBlock>(entry, kBlock)) {
          met[count] = position;
          count += static_cast<unsigned>(position < query) &
                   static_cast<unsigned>((hash_and_places ^ probe.hash_and_places) >> 8 == 0) &
                   static_cast<unsigned>(fits[static_cast<Places>(hash_and_places)]);
        }
        entry += kBlock;
      } while ((entry < end ? entry[-1].position : query) < query);
    }
    for (const std::uint32_t other : std::span(room.met).first(count))
      __builtin_prefetch(values_[other].data());
    return {room.met.data(), count};
  }

  void measure(std::uint32_t query, std::span<const std::uint32_t> candidates, Room& room) const {
    if (!candidates.empty()) room.pattern.assign(values_[query]);
    for (const std::uint32_t other : candidates) {
      if (room.is_measured[other - posted_.begin]) continue;
      room.is_measured[other - posted_.begin] = true;
      if (const auto edits = room.pattern.distance(values_[other], radius_))
        room.hits.push_back({other, {*edits}, query});
    }
    for (const std::uint32_t other : candidates) room.is_measured[other - posted_.begin] = false;
  }

  EditModel model_;
  std::uint32_t radius_;
  ValueSpan values_;
  Stretch posted_;
  std::uint32_t longest_;                          // of the posted strings
  std::array<std::array<bool, 256>, 256> fits_{};  // whether two Places may lie within the radius
  std::array<std::uint32_t, kLongestSwept + 2> first_slots_{};  // for each size of subsequence
  std::vector<std::uint32_t> starts_;                           // of each slot's entries
  std::unique_ptr<Entry[]> entries_;
};

}  // namespace

std::unique_ptr<Sweep> sweep_by_deletions(EditModel model, std::uint32_t radius, ValueSpan values,
                                          Stretch posted) {
  return std::make_unique<DeletionSweep>(model, radius, values, posted);
}

}  // namespace nearjoin::index::edit
