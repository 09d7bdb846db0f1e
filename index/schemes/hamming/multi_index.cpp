// multi_index: a table for each piece of the code, probed within that piece's share of the radius. The first
// piece that lies within its share owns the pair. An entry is the code, turned so that the piece comes first.

#include <utility>

#include "index/coding.h"
#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/ball.h"
#include "index/schemes/hamming/code_lookup.h"
#include "index/schemes/hamming/piece_planner.h"
#include "index/schemes/hamming/pieces.h"
#include "index/schemes/hamming/recipes.h"
#include "index/schemes/hamming/timing.h"

namespace nearjoin::hamming {
namespace {

struct Layout {
  unsigned bits;
  Arrangement arrangement;
  std::vector<Piece> pieces;
  std::vector<unsigned> offsets;
};

class PieceLookup final : public CodeLookup {
 public:
  PieceLookup(const LookupSpec& spec, const Layout& layout, std::vector<unsigned> reaches)
      : CodeLookup(spec, {layout.arrangement.words(), layout.arrangement.words()}, {}),
        pieces_(layout),
        reaches_(std::move(reaches)),
        arranged_(layout.arrangement.arrange(spec.queries)) {}

  Access open(unsigned table) override {
    if (reaches_[table] == 0) return Access::skip;
    const unsigned offset = pieces_.offsets[table];
    rotate_codes(arranged_, layout_.words, offset, codes_);
    key_mask_ = top_mask(pieces_.pieces[table].bits);
    flips_ = flip_masks(pieces_.pieces[table].bits, reaches_[table] - 1);
    earlier_.clear();
    for (unsigned i = 0; i < table; ++i) {
      if (reaches_[i] == 0) continue;
      earlier_.push_back({top_mask(pieces_.pieces[i].bits), layout_.words * 64 + pieces_.offsets[i] - offset,
                          reaches_[i] - 1});
    }
    return Access::probe;
  }

  // In a self-join, a pair is met from its larger code.
  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    const std::uint64_t own = *code_of(query) & key_mask_;
    const std::uint64_t largest = spec_.first_own_ref ? own : ~std::uint64_t{0};
    for (const std::uint64_t flip : flips_) out.push(own ^ flip, query, (own ^ flip) <= largest);
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    const unsigned words = layout_.words;
    match_codes(buckets, origins, limits, out,
                [&](std::uint64_t key, const std::uint64_t* query, const std::uint64_t* entry) {
                  if ((*entry & key_mask_) != key) return Claim::none;
                  if (spec_.first_own_ref && *entry > *query) return Claim::none;
                  for (const Earlier& piece : earlier_) {
                    const std::uint64_t differing =
                        word_at(query, words, piece.offset) ^ word_at(entry, words, piece.offset);
                    if (has_at_most(differing & piece.mask, piece.radius)) return Claim::none;
                  }
                  return *query == *entry ? Claim::from_newer : Claim::outright;
                });
  }

 private:
  // A piece before the open one, as it lies in the open table's codes.
  struct Earlier {
    std::uint64_t mask;
    unsigned offset;
    unsigned radius;
  };

  const Layout& pieces_;
  std::vector<unsigned> reaches_;
  std::vector<std::uint64_t> arranged_;
  std::uint64_t key_mask_ = 0;
  std::vector<std::uint64_t> flips_;
  std::vector<Earlier> earlier_;
};

class MultiIndex final : public Scheme {
 public:
  MultiIndex(Layout layout, Distance planned) : layout_(std::move(layout)), planned_(planned) {}

  std::vector<TableShape> tables() const override {
    std::vector<TableShape> shapes;
    shapes.reserve(layout_.pieces.size());
    for (const Piece& piece : layout_.pieces) shapes.push_back({piece.bits, words()});
    return shapes;
  }

  void post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    std::vector<std::uint64_t> codes;
    rotate_codes(layout_.arrangement.arrange(values), words(), layout_.offsets[table], codes);
    for (std::size_t i = 0; i < refs.size(); ++i) out.put(&codes[i * words()], refs[i]);
  }

  std::unique_ptr<Scheme> recode(ValueSpan values, Values& recoded) const override {
    const std::vector<std::uint64_t> codes = layout_.arrangement.arrange(values);
    for (std::size_t at = 0; at < codes.size(); at += words()) {
      recoded.push_back({reinterpret_cast<const char*>(&codes[at]), words() * sizeof(std::uint64_t)});
    }
    return std::make_unique<MultiIndex>(
        Layout{layout_.bits, Arrangement::none(layout_.bits), layout_.pieces, layout_.offsets}, planned_);
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    const auto indexed = static_cast<double>(spec.indexed);
    Reaches reaches =
        share_radius(layout_.pieces, std::min(spec.threshold.numerator, layout_.bits), indexed, words());
    if (should_scan(spec, planned_, reaches.nanoseconds, scan_time(indexed, words()))) {
      return std::make_unique<ScanLookup>(spec, CodeLayout{words(), words()},
                                          layout_.arrangement.arrange(spec.queries));
    }
    return std::make_unique<PieceLookup>(spec, layout_, std::move(reaches.of_piece));
  }

 private:
  unsigned words() const { return layout_.arrangement.words(); }

  Layout layout_;
  Distance planned_;
};

std::unique_ptr<Scheme> make(const Settings& settings, const Plan& plan) {
  Layout layout{settings.bits, Arrangement(settings.bits, plan.bit_order), plan.pieces};
  unsigned offset = 0;
  for (const Piece& piece : plan.pieces) {
    if (piece.bits > 64 || offset + piece.bits > settings.bits) throw_damaged();
    layout.offsets.push_back(std::exchange(offset, offset + piece.bits));
  }
  if (plan.pieces.empty()) throw_damaged();
  return std::make_unique<MultiIndex>(std::move(layout), settings.threshold);
}

}  // namespace

const Recipe kMultiIndex{Algorithm::multi_index, plan_pieces, estimate_pieces, make};

}  // namespace nearjoin::hamming
