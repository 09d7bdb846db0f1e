// multi_index: a table for each piece of the code, probed within that piece's share of the radius. PieceRule
// says which of them owns a pair. An entry is the code, turned so that the piece comes first. A short
// entry is the first word of that.

#include <boost/unordered/unordered_flat_set.hpp>
#include <utility>

#include "base/coding.h"
#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/ball.h"
#include "index/schemes/hamming/code_lookup.h"
#include "index/schemes/hamming/piece_planner.h"
#include "index/schemes/hamming/piece_rule.h"
#include "index/schemes/hamming/pieces.h"
#include "index/schemes/hamming/schemes.h"
#include "index/schemes/hamming/timing.h"

namespace nearjoin::index::hamming {
namespace {

class PieceLookup final : public CodeLookup {
 public:
  PieceLookup(const LookupSpec& spec, const PieceLayout& layout, PieceRule rule)
      : CodeLookup(spec, {layout.words(), layout.words()}, {}),
        pieces_(layout),
        rule_(std::move(rule)),
        arranged_(layout.arrangement.arrange(spec.queries)) {}

  Access open(unsigned table) override {
    const PieceRule::Fit& fit = rule_.of(table);
    if (fit.reach == 0) return Access::skip;
    piece_ = table;
    layout_ = {pieces_.width_of(table), pieces_.width_of(table)};
    rotate_codes(arranged_, pieces_.words(), fit.offset, layout_.words, codes_);
    if (is_short()) word_limits_.assign(spec_.queries.size(), {fit.reach_of_word - 1});
    key_mask_ = top_mask(fit.bits);
    flips_.clear();
    for (const std::uint64_t flip : flip_masks(fit.bits, fit.reach - 1)) {
      const auto slack = static_cast<std::uint8_t>(fit.reach_with_window - 1 - std::popcount(flip));
      flips_.push_back({flip, {.bits = static_cast<std::uint8_t>(fit.window_bits), .slack = slack}});
    }
    return Access::probe;
  }

  // In a self-join, a pair is met from its larger code.
  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    const std::uint64_t word = *code_of(query);
    const std::uint64_t own = word & key_mask_;
    const std::uint64_t largest = spec_.first_own_ref ? own : ~std::uint64_t{0};
    const std::uint16_t wanted = fingerprint_of(word, rule_.of(piece_).bits);
    for (auto [flip, filter] : flips_) {
      filter.wanted = wanted;
      out.push({own ^ flip, query, filter}, (own ^ flip) <= largest);
    }
  }

  std::uint32_t add_probes_from(std::uint32_t first, std::uint32_t end, ProbeQueue& out) override {
    if (flips_.size() > 1 || spec_.first_own_ref) return Lookup::add_probes_from(first, end, out);
    out.push_each(first, end,
                  [codes = code_of(0), words = layout_.words, mask = key_mask_, bits = rule_.of(piece_).bits,
                   filter = flips_[0].filter](std::uint32_t query) {
                    const std::uint64_t word = codes[std::size_t{query} * words];
                    return Probe{word & mask, query, {fingerprint_of(word, bits), filter.bits, filter.slack}};
                  });
    return end;
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    if (is_short()) return match_short(buckets, origins, limits, out);
    const std::size_t before = out.size();
    match_owned(buckets, origins, limits, out, [&](const std::uint64_t* query, const std::uint64_t* entry) {
      return rule_.owns(piece_, query, entry);
    });
    if (pieces_.short_entries) remember(std::span(out).subspan(before));
  }

 private:
  bool is_short() const { return layout_.words < pieces_.words(); }

  template <typename MayOwn>
  void match_owned(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
                   std::vector<Hit>& out, MayOwn may_own) {
    match_codes(buckets, origins, limits, out,
                [&](std::uint64_t key, const std::uint64_t* query, const std::uint64_t* entry) {
                  if ((*entry & key_mask_) != key) return Claim::none;
                  if (spec_.first_own_ref && *entry > *query) return Claim::none;
                  if (!may_own(query, entry)) return Claim::none;
                  return *query == *entry ? Claim::from_newer : Claim::outright;
                });
  }

  void match_short(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
                   std::vector<Hit>& out) {
    found_.clear();
    match_owned(buckets, origins, word_limits_.data(), found_,
                [&](const std::uint64_t* query, const std::uint64_t* entry) {
                  return rule_.of(piece_).holds(*query ^ *entry);
                });
    std::erase_if(found_, [&](const Hit& hit) { return met_.contains({hit.ref, hit.query}); });
    remember(found_);
    if (!found_.empty()) verify_found(limits, out);
  }

  // A close pair meets in most tables, and only the first can own it. Remembering it spares fetches.
  void remember(std::span<const Hit> hits) {
    constexpr std::size_t kMostRemembered = 1 << 17;
    if (met_.size() >= kMostRemembered) return;
    for (const Hit& hit : hits) met_.emplace(hit.ref, hit.query);
  }

  void verify_found(const Distance* limits, std::vector<Hit>& out) {
    const unsigned words = pieces_.words();
    std::vector<Ref> refs(found_.size());
    std::ranges::transform(found_, refs.begin(), &Hit::ref);
    std::array<std::uint64_t, words_for(kMaxBits)> stored;
    std::array<std::uint64_t, words_for(kMaxBits)> turned_query;
    std::array<std::uint64_t, words_for(kMaxBits)> turned_stored;
    spec_.values(refs, [&](std::size_t i, std::string_view value) {
      const std::uint32_t query = found_[i].query;
      const std::uint64_t* asked = &arranged_[std::size_t{query} * words];
      pieces_.arrangement.arrange({&value, 1}, stored.data());
      unsigned distance = 0;
      for (unsigned w = 0; w < words; ++w) distance += std::popcount(asked[w] ^ stored[w]);
      if (distance > limits[query].whole()) return;
      rotate_code(asked, words, rule_.of(piece_).offset, turned_query.data());
      rotate_code(stored.data(), words, rule_.of(piece_).offset, turned_stored.data());
      if (rule_.owns(piece_, turned_query.data(), turned_stored.data()))
        out.push_back({refs[i], {distance}, query, /*is_identical=*/distance == 0});
    });
  }

  struct Flip {
    std::uint64_t mask;
    FingerprintFilter filter;
  };

  const PieceLayout& pieces_;
  PieceRule rule_;
  std::vector<std::uint64_t> arranged_;
  unsigned piece_ = 0;
  std::uint64_t key_mask_ = 0;
  std::vector<Flip> flips_;
  std::vector<Distance> word_limits_;  // these three are for short entries
  std::vector<Hit> found_;             // by their first word
  boost::unordered_flat_set<std::pair<Ref, std::uint32_t>> met_;
};

class MultiIndex final : public Scheme {
 public:
  MultiIndex(PieceLayout layout, Distance planned) : layout_(std::move(layout)), planned_(planned) {}

  std::vector<TableShape> tables() const override {
    std::vector<TableShape> shapes;
    shapes.reserve(layout_.pieces.size());
    for (const Piece& piece : layout_.pieces)
      shapes.push_back({piece.bits, layout_.width_of(shapes.size()), /*sifted=*/true});
    return shapes;
  }

  void post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    for_each_part(refs, out, [&](std::size_t first, std::span<const Ref> some) {
      put(table, layout_.arrangement.arrange(values.subspan(first, some.size())), some, out);
    });
  }

  Poster poster(ValueSpan values, std::span<const Ref> refs) const override {
    return [this, refs, arranged = layout_.arrangement.arrange(values)](unsigned table, Entries& out) {
      for_each_part(refs, out, [&](std::size_t first, std::span<const Ref> some) {
        put(table, std::span(arranged).subspan(first * words(), some.size() * words()), some, out);
      });
    };
  }

  bool probes_near_own_key() const override { return true; }

  SweepMaker sweeps(ValueSpan values, Distance threshold) const override {
    const auto count = static_cast<double>(values.size());
    return sweeps_of_pieces(layout_, {layout_, reaches_for(threshold, count).of_piece, count}, values,
                            threshold);
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    const auto indexed = static_cast<double>(spec.indexed);
    const Reaches reaches = reaches_for(spec.threshold, indexed);
    if (should_scan(spec, planned_, reaches.nanoseconds, scan_time(indexed, words()))) {
      return std::make_unique<ScanLookup>(spec, CodeLayout{words(), words()},
                                          layout_.arrangement.arrange(spec.queries));
    }
    return std::make_unique<PieceLookup>(spec, layout_, PieceRule(layout_, reaches.of_piece, indexed));
  }

 private:
  unsigned words() const { return layout_.words(); }

  // Makes room for the refs' entries, and calls visit(first, some) for parts that fit the cache.
  static void for_each_part(std::span<const Ref> refs, Entries& out, const auto& visit) {
    constexpr std::size_t kInCache = 512;
    out.reserve_more(refs.size());
    for (std::size_t first = 0; first < refs.size(); first += kInCache)
      visit(first, refs.subspan(first, std::min(kInCache, refs.size() - first)));
  }
  void put(unsigned table, std::span<const std::uint64_t> arranged, std::span<const Ref> refs,
           Entries& out) const {
    std::vector<std::uint64_t> codes;
    rotate_codes(arranged, words(), layout_.offsets[table], layout_.width_of(table), codes);
    out.put_all(codes, refs);
  }

  Reaches reaches_for(Distance threshold, double indexed) const {
    return share_radius(layout_.pieces, std::min(threshold.whole(), layout_.bits), indexed, words());
  }

  PieceLayout layout_;
  Distance planned_;
};

std::unique_ptr<Scheme> make(const Settings& settings, const PiecePlan& plan, Use /*use*/) {
  PieceLayout layout{
      settings.bits, Arrangement(settings.bits, plan.bit_order), plan.pieces, {}, plan.short_entries};
  unsigned offset = 0;
  for (const Piece& piece : plan.pieces) {
    if (piece.bits > 64 || offset + piece.bits > settings.bits) throw_damaged();
    layout.offsets.push_back(std::exchange(offset, offset + piece.bits));
  }
  if (plan.pieces.empty()) throw_damaged();
  return std::make_unique<MultiIndex>(std::move(layout), settings.threshold);
}

}  // namespace

SchemeFactory multi_index() { return scheme_factory("multi_index", plan_pieces, estimate_pieces, make); }

}  // namespace nearjoin::index::hamming
