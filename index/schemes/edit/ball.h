#pragma once

#include <bit>

#include "index/schemes/edit/splitting.h"

// The schemes that list a string's neighbours work on four symbols. Any code point folds to one of them, A,
// C, G and T in either case each to its own. Folding never moves two strings apart, so it loses no pair.
namespace nearjoin::index::edit {

// Two bits a symbol, the last one lowest, below a single set bit.
using Folded = std::uint64_t;

Folded fold(std::string_view utf8);
inline unsigned size_of(Folded string) { return (std::bit_width(string) - 1) / 2; }

// Deletes the symbol that has `after` others after it.
inline Folded without(Folded string, unsigned after) {
  const Folded low = (Folded{1} << 2 * after) - 1;
  return (string >> 2 & ~low) | (string & low);
}

class Ball {
 public:
  explicit Ball(EditModel model) : model_(model) {}

  // The strings of these sizes within the radius, each once. They last until the next call.
  std::span<const Folded> around(Folded centre, std::uint32_t radius, keyed::Sizes sizes);
  // Predicts how many strings of any size lie within the radius.
  double count(std::uint32_t size, std::uint32_t radius) const;

 private:
  void add_neighbours(Folded string, std::int64_t edits_left, keyed::Sizes sizes);

  EditModel model_;
  std::vector<Folded> strings_;
};

// Stores a string under one key, which `KeyOf` gives, and probes that key of every string within the radius.
template <std::uint32_t (*KeyOf)(Folded)>
class OneKeyEach final : public keyed::KeyGenerator {
 public:
  OneKeyEach(EditModel model, std::uint32_t /*radius*/) : ball_(model) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    out.push_back({KeyOf(fold(value))});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    const auto first = static_cast<std::ptrdiff_t>(out.size());
    for (const Folded string : ball_.around(fold(query.value), query.threshold.whole(), query.partners))
      out.push_back(KeyOf(string));
    if (KeyOf == keyed::key_of) return;  // then hardly any key comes twice
    std::sort(out.begin() + first, out.end());
    out.erase(std::unique(out.begin() + first, out.end()), out.end());
  }
  double count_stored(std::uint32_t /*size*/) const override { return 1; }
  double count_probed(const keyed::Query& query) const override {
    return ball_.count(query.size, query.threshold.whole());
  }

 private:
  Ball ball_;
};

// An algorithm that lists balls, whose strings must fit a word.
SchemeFactory ball_factory(std::string_view algorithm, ShortKeys keys);

}  // namespace nearjoin::index::edit
