// A reducer runs the scheme's self-join on its rows' distinct values, with every key left out that is not its
// own. All reducers put the values in the same order, so they agree on which of two is the query.

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/hashing.h"
#include "index/join/map_reduce/keys.h"
#include "index/join/map_reduce/parcel.h"
#include "index/join/map_reduce/steps.h"
#include "index/kernels/hamming.h"
#include "index/schemes/keyed/pair_owner.h"
#include "index/search/index.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kQueriesAtOnce = 1 << 12;

// Rows fall into parties, and those of one are paired only with those of its opposite: the one from the other
// input, if there are two, and from the other group, in a cell off the diagonal. With neither, there is one
// party, which is its own opposite.
constexpr unsigned kOfColumn = 1;
constexpr unsigned kOfSecondInput = 2;
constexpr unsigned kParties = 4;

struct Member {
  std::uint64_t order;  // the value's rank, and then a part of its hash
  unsigned party;
  ShuffledRow row;
};

// A lookup in which only some of the queries take part, and only with some of their keys.
class PartialLookup final : public Lookup {
 public:
  PartialLookup(std::unique_ptr<Lookup> whole, std::function<bool(std::uint32_t)> has_query,
                std::function<bool(std::uint64_t)> has_key)
      : whole_(std::move(whole)),
        has_query_(std::move(has_query)),
        probes_([this, has_key = std::move(has_key)](std::span<const Probe> chunk) {
          for (const Probe& probe : chunk) out_->push(probe, has_key(probe.key));
        }) {}

  Access open(unsigned table) override { return whole_->open(table); }
  bool scans(std::uint32_t query) const override { return has_query_(query) && whole_->scans(query); }
  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    if (!has_query_(query)) return;
    out_ = &out;
    whole_->add_probes(query, probes_);
    probes_.flush();
  }
  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    whole_->match(buckets, origins, limits, out);
  }
  bool is_full() const override { return whole_->is_full(); }
  void forget() override { whole_->forget(); }

 private:
  std::unique_ptr<Lookup> whole_;
  std::function<bool(std::uint32_t)> has_query_;
  ProbeQueue probes_;
  ProbeQueue* out_ = nullptr;
};

class Reducer {
 public:
  Reducer(const Job& job, std::uint32_t number, std::string_view parcels, const PairSink& sink)
      : threshold_(job.settings.threshold), scheme_(job), routing_(job), number_(number), sink_(sink) {
    if (number >= routing_.reducers()) {
      refuse(fmt::format("there is no reducer {}; the job's are 0 to {}", number, routing_.reducers() - 1));
    }
    const std::optional<Routing::Crossing> crossing = routing_.crossing_of(number);
    to_opposite_ = (job.across ? kOfSecondInput : 0) | (crossing ? kOfColumn : 0);
    unpack(parcels, job.settings, crossing);
  }

  void run() {
    if (values_.empty()) return;
    pair_equal_values();
    const std::unique_ptr<Lookup> any_lookup = scheme_.prepare(values_, {0, 1});
    for (unsigned table = 0, tables = scheme_.scheme().tables().size(); table < tables; ++table) {
      const Access access = any_lookup->open(table);
      if (access == Access::skip) continue;
      for (unsigned party = 0; party < kParties; ++party) {
        if ((party & ~to_opposite_) == 0) pair_near_values(table, access, party);
      }
    }
  }

 private:
  void unpack(std::string_view parcels, const Settings& settings,
              const std::optional<Routing::Crossing>& crossing) {
    for (Decoder rest(parcels); !rest.done();) {
      const ShuffledRow row = ShuffledRow::take_from(rest);
      if (settings.metric->has_codes() &&
          row.value.size() != words_for(settings.bits) * sizeof(std::uint64_t)) {
        refuse("the input was mapped for another job: its hashes have another width");
      }
      const bool is_of_column = crossing && crossing->triangle.group_of(row.place) == crossing->column;
      members_.push_back(
          {std::uint64_t{scheme_.scheme().rank_of(row.value)} << 32 | hash_bytes(row.value) >> 32,
           (row.in_second_input() ? kOfSecondInput : 0) | (is_of_column ? kOfColumn : 0), row});
    }
    // Each row with a solitary value is a value of its own. Their places order them alike on all reducers.
    const auto apart_by = [is_solitary = settings.metric->is_solitary](const Member& member) {
      return is_solitary != nullptr && is_solitary(member.row.value) ? member.row.place + 1 : 0;
    };
    std::ranges::sort(members_, [&](const Member& a, const Member& b) {
      if (a.order != b.order) return a.order < b.order;
      return std::tuple(a.row.value, apart_by(a), a.party) < std::tuple(b.row.value, apart_by(b), b.party);
    });
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const Member& member = members_[i];
      if (i == 0 || member.order != members_[i - 1].order || member.row.value != values_.back() ||
          apart_by(member) != 0) {
        values_.push_back(member.row.value);
        starts_.push_back(i);
        parties_.push_back(0);
      }
      parties_.back() |= 1U << member.party;
    }
    starts_.push_back(members_.size());
  }

  bool has_party(std::size_t value, unsigned party) const { return (parties_[value] >> party & 1) != 0; }

  std::span<const Member> rows_of(std::size_t value, unsigned party) const {
    const auto found = std::ranges::equal_range(
        members_.data() + starts_[value], members_.data() + starts_[value + 1], party, {}, &Member::party);
    return {found.begin(), found.end()};
  }

  // The rows of one value belong to the smallest key under which it is stored.
  void pair_equal_values() {
    std::vector<std::string_view> repeated;
    std::vector<std::size_t> numbers;
    for (std::size_t value = 0; value < values_.size(); ++value) {
      if (starts_[value + 1] - starts_[value] < 2) continue;
      repeated.push_back(values_[value]);
      numbers.push_back(value);
    }
    for_each_few(repeated, [&](std::size_t first, ValueSpan few) {
      std::vector<TableKey> smallest(few.size(), {UINT32_MAX});
      scheme_.for_each_key(few, [&](std::size_t i, TableKey key, JobScheme::Role role) {
        if (role == JobScheme::Role::stored) smallest[i] = std::min(smallest[i], key);
      });
      for (std::size_t i = 0; i < few.size(); ++i) {
        if (routing_.has_key(number_, smallest[i])) pair_rows_of(numbers[first + i]);
      }
    });
  }

  void pair_rows_of(std::size_t value) {
    for (unsigned party = 0; party < kParties; ++party) {
      const unsigned opposite = party ^ to_opposite_;
      const std::span<const Member> rows = rows_of(value, party);
      if (party < opposite) report(rows, rows_of(value, opposite), {});
      if (party != opposite) continue;
      for (std::size_t i = 1; i < rows.size(); ++i) report(rows.subspan(i, 1), rows.first(i), {});
    }
  }

  Table table_of(unsigned number, Access access, unsigned party) const {
    Table table(scheme_.scheme().tables()[number]);
    Entries kept(table.shape().width);
    std::vector<std::uint64_t> words(table.shape().width);
    for_each_few(values_, [&](std::size_t first, ValueSpan few) {
      const RunBuffer entries = entries_of(scheme_.scheme(), number, values_, {first, first + few.size()});
      const Run run = entries.run();
      for (std::size_t i = 0; i < run.count; ++i) {
        const Ref ref = run.ref(i);
        if (!has_party(ref, party)) continue;
        if (!routing_.has_key(number_, scheme_.key_of(number, access, run.first_word(i)))) continue;
        std::memcpy(words.data(), run.slice(i, i + 1).words, words.size() * sizeof(std::uint64_t));
        kept.put(words.data(), ref);
      }
    });
    table.apply(kept.sorted().run(), InsertMode::all_new);
    return table;
  }

  // The party's values are stored, and those of its opposite look for them.
  void pair_near_values(unsigned number, Access access, unsigned party) {
    const unsigned opposite = party ^ to_opposite_;
    const Table table = table_of(number, access, party);
    std::optional<keyed::PairOwner> owner = keyed::PairOwner::of(scheme_.scheme(), number);
    for (std::size_t first = 0; first < values_.size(); first += kQueriesAtOnce) {
      const std::size_t end = std::min(first + kQueriesAtOnce, values_.size());
      PartialLookup lookup(
          scheme_.prepare(values_, {first, end}),
          [&](std::uint32_t query) { return has_party(first + query, opposite); },
          [&](std::uint64_t key) { return routing_.has_key(number_, {number, key}); });
      const HitSink report_own = [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
        for (const Hit& hit : hits) {
          const std::size_t query = first + hit.query;
          if (!owner ||
              routing_.has_key(number_, {number, owner->key_of_pair(values_[query], values_[hit.ref])})) {
            report(rows_of(query, opposite), rows_of(hit.ref, party), hit.distance);
          }
        }
      };
      std::vector<Distance> limits(end - first, threshold_);
      search_table(lookup, lookup.open(number), table, {}, limits, report_own, {});
    }
  }

  void report(std::span<const Member> some, std::span<const Member> others, Distance distance) const {
    const auto comes_first = [](const ShuffledRow& a, const ShuffledRow& b) {
      return std::pair(a.in_second_input(), a.line()) < std::pair(b.in_second_input(), b.line());
    };
    for (const Member& one : some) {
      for (const Member& other : others) {
        const auto [a, b] = std::minmax(one.row, other.row, comes_first);
        sink_(a.id.empty() ? fmt::format_int(a.line()).c_str() : a.id,
              b.id.empty() ? fmt::format_int(b.line()).c_str() : b.id, distance);
      }
    }
  }

  Distance threshold_;
  JobScheme scheme_;
  Routing routing_;
  std::uint32_t number_;
  const PairSink& sink_;
  unsigned to_opposite_ = 0;

  std::vector<Member> members_;           // by value, then by party
  std::vector<std::string_view> values_;  // distinct
  std::vector<std::size_t> starts_;       // of each value's members, and then the end
  std::vector<std::uint8_t> parties_;     // a bit for each party that has the value
};

}  // namespace

void reduce_rows(const Job& job, std::uint32_t reducer, std::string_view parcels, const PairSink& sink) {
  Reducer(job, reducer, parcels, sink).run();
}

}  // namespace nearjoin::index
