// anchors: a code is stored at its home, the nearest anchor of a covering code, and a query probes the
// anchors within its radius plus the covering radius. The stored code's home owns the pair. Wide codes are
// treated piece by piece, each within its share of the radius, and the first piece that lies within its share
// owns the pair.

#include <cmath>

#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/ball.h"
#include "index/schemes/hamming/code_lookup.h"
#include "index/schemes/hamming/covering_code.h"
#include "index/schemes/hamming/piece_planner.h"
#include "index/schemes/hamming/pieces.h"
#include "index/schemes/hamming/schemes.h"
#include "index/schemes/hamming/timing.h"

namespace nearjoin::index::hamming {
namespace {

constexpr unsigned kWidestPiece = 31;
constexpr double kMostErrorPatterns = 1 << 19;  // that a covering code lists

// Every piece is planned for the largest share.
unsigned largest_share(const Settings& settings, std::size_t pieces) { return radius_of(settings) / pieces; }

struct Layout {
  Arrangement arrangement;
  unsigned piece_bits;
  unsigned pieces;
  CoveringCode code;

  std::uint64_t piece_of(const std::uint64_t* arranged, unsigned piece) const {
    return word_at(arranged, arrangement.words(), piece * piece_bits) & top_mask(piece_bits);
  }
};

class AnchorLookup final : public CodeLookup {
 public:
  AnchorLookup(const LookupSpec& spec, const Layout& anchors, unsigned radius)
      : CodeLookup(spec, {anchors.arrangement.words() + 1, anchors.arrangement.words()},
                   anchors.arrangement.arrange(spec.queries)),
        anchors_(anchors),
        reaches_(even_reaches(anchors.pieces, radius)) {}

  Access open(unsigned table) override {
    piece_ = table;
    return reaches_[table] == 0 ? Access::skip : Access::probe;
  }

  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    anchors_.code.for_each_anchor(anchors_.piece_of(code_of(query), piece_),
                                  anchors_.code.radius() + reaches_[piece_] - 1,
                                  [&](std::uint64_t id) { out.push(id, query); });
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    match_codes(buckets, origins, limits, out,
                [&](std::uint64_t key, const std::uint64_t* query, const std::uint64_t* entry) {
                  const auto is_within_share = [&](unsigned piece) {
                    return has_at_most(anchors_.piece_of(query, piece) ^ anchors_.piece_of(entry + 1, piece),
                                       reaches_[piece] - 1);
                  };
                  if (*entry != key || is_left_to_other_side(query, entry + 1) || !is_within_share(piece_))
                    return Claim::none;
                  for (unsigned piece = 0; piece < piece_; ++piece) {
                    if (is_within_share(piece)) return Claim::none;
                  }
                  return Claim::outright;
                });
  }

 private:
  const Layout& anchors_;
  std::vector<unsigned> reaches_;  // never rising
  unsigned piece_ = 0;
};

class Anchors final : public Scheme {
 public:
  Anchors(const Settings& settings, const PiecePlan& plan)
      : bits_(settings.bits),
        share_(largest_share(settings, plan.pieces.size())),
        layout_{Arrangement(settings.bits), plan.pieces[0].bits, static_cast<unsigned>(plan.pieces.size()),
                CoveringCode(plan.pieces[0].bits, share_)} {}

  std::vector<TableShape> tables() const override {
    return {layout_.pieces, {layout_.code.id_bits(), layout_.arrangement.words() + 1}};
  }

  void post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    const std::vector<std::uint64_t> codes = layout_.arrangement.arrange(values);
    for (std::size_t i = 0; i < refs.size(); ++i) {
      const std::uint64_t* code = &codes[i * layout_.arrangement.words()];
      out.put(layout_.code.home_of(layout_.piece_of(code, table)), code, refs[i]);
    }
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    const unsigned radius = std::min(spec.threshold.whole(), bits_);
    if (radius / layout_.pieces <= share_) return std::make_unique<AnchorLookup>(spec, layout_, radius);
    const unsigned words = layout_.arrangement.words();
    return std::make_unique<ScanLookup>(spec, CodeLayout{words + 1, words},
                                        layout_.arrangement.arrange(spec.queries));
  }

 private:
  unsigned bits_;
  unsigned share_;
  Layout layout_;
};

Estimate estimate_with(const Planning& planning, std::span<const Piece> pieces) {
  const unsigned words = words_for(planning.settings.bits);
  const unsigned bits = pieces[0].bits;
  const unsigned share = largest_share(planning.settings, pieces.size());
  const CoveringCode::Shape code = CoveringCode::shape_for(bits, share);
  const std::vector<unsigned> reaches = even_reaches(pieces.size(), radius_of(planning.settings));
  Estimate estimate{.nanoseconds =
                        20 * ball_size(bits, code.radius + share) / std::max(planning.values, 1.0)};
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const double anchors = std::exp2((bits - code.check_bits) * pieces[i].entropy / bits);
    const double bucket = planning.values / anchors;
    const double probes = ball_size(bits, code.radius + reaches[i] - 1) / std::exp2(code.check_bits);
    estimate.cost.map += probes;
    estimate.cost.comparisons += planning.values * probes * bucket;
    estimate.cost.reducers += occupied_keys(anchors, planning.values);
    estimate.nanoseconds +=
        probes * probe_time(bucket, keyed_width(words)) + posting_time(planning.use, words + 1);
  }
  // This counts biased bits but no clusters; the margin leaves a close call to multi_index, which counts
  // both.
  constexpr double kMargin = 2;
  estimate.nanoseconds *= kMargin;
  return estimate;
}

Estimate estimate(const Planning& planning, const PiecePlan& plan) {
  return estimate_with(planning, appraise_pieces(planning, plan));
}

// A narrow code stays whole if it can.
PiecePlan plan(const Planning& planning) {
  const Settings& settings = planning.settings;
  PiecePlan best;
  double best_time = 0;
  for (unsigned count = 1; count <= std::min(radius_of(settings) + 1, settings.bits); ++count) {
    const unsigned share = largest_share(settings, count);
    if (count > 1 && count < settings.bits && share == largest_share(settings, count - 1) &&
        !best.pieces.empty())
      continue;
    const unsigned widest = std::min(settings.bits / count, kWidestPiece);
    for (const unsigned bits : {widest, std::min(widest, 23U), std::min(widest, 15U)}) {
      if (ball_size(bits, CoveringCode::shape_for(bits, share).radius + share) > kMostErrorPatterns) continue;
      PiecePlan candidate{.pieces = {count, {bits, static_cast<double>(bits)}}};
      if (bits == settings.bits) return candidate;
      const double time = estimate_with(planning, candidate.pieces).nanoseconds;
      if (!best.pieces.empty() && time >= best_time) continue;
      best = std::move(candidate);
      best_time = time;
    }
  }
  return best;
}

std::unique_ptr<Scheme> make(const Settings& settings, const PiecePlan& plan, Use /*use*/) {
  return std::make_unique<Anchors>(settings, plan);
}

}  // namespace

SchemeFactory anchors() { return scheme_factory("anchors", plan, estimate, make); }

}  // namespace nearjoin::index::hamming
