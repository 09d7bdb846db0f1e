// anchors: of the strings that one deletion leaves, the one with the smallest key is a string's home. The
// homes form a deletion covering code, found without storing it. A query probes the homes of its ball, which
// are fewer than the ball's strings.

#include <algorithm>

#include "index/schemes/edit/ball.h"

namespace nearjoin::index::edit {
namespace {

// The smallest keys would crowd into few key ranges, so they are spread once more.
std::uint32_t home_of(Folded string) {
  std::uint32_t least = ~std::uint32_t{0};
  for (unsigned after = 0; after < size_of(string); ++after)
    least = std::min(least, keyed::key_of(without(string, after)));
  return keyed::key_of(least);
}

class Anchors final : public keyed::KeyGenerator {
 public:
  Anchors(EditModel model, std::uint32_t /*radius*/) : ball_(model) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    out.push_back({home_of(fold(value))});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    const auto first = static_cast<std::ptrdiff_t>(out.size());
    for (const Folded string : ball_.around(fold(query.value), query.threshold.numerator, query.partners))
      out.push_back(home_of(string));
    std::sort(out.begin() + first, out.end());
    out.erase(std::unique(out.begin() + first, out.end()), out.end());
  }
  double count_stored(std::uint32_t /*size*/) const override { return 1; }
  double count_probed(const keyed::Query& query) const override {
    return ball_.count(query.size, query.threshold.numerator);
  }

 private:
  Ball ball_;
};

}  // namespace

SchemeFactory anchors(EditModel model) { return ball_factory("anchors", ShortKeys::of<Anchors>(model)); }

}  // namespace nearjoin::index::edit
