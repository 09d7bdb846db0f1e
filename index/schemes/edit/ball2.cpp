// ball2: a string is stored under every string within half the radius, rounded up, and a query goes the rest
// of the way.

#include "index/schemes/edit/ball.h"

namespace nearjoin::index::edit {
namespace {

class Ball2 final : public keyed::KeyGenerator {
 public:
  Ball2(EditModel model, std::uint32_t radius) : ball_(model), half_(radius - radius / 2) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    for (const Folded string : ball_.around(fold(value), half_, kAnySize))
      out.push_back({keyed::key_of(string)});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    for (const Folded string : ball_.around(fold(query.value), rest(query), kAnySize))
      out.push_back(keyed::key_of(string));
  }
  double count_stored(std::uint32_t size) const override { return ball_.count(size, half_); }
  double count_probed(const keyed::Query& query) const override {
    return ball_.count(query.size, rest(query));
  }

 private:
  static constexpr keyed::Sizes kAnySize{0, kMaxValueSize};

  std::uint32_t rest(const keyed::Query& query) const {
    return std::max(query.threshold.whole(), half_) - half_;
  }

  Ball ball_;
  std::uint32_t half_;
};

}  // namespace

SchemeFactory ball2(EditModel model) { return ball_factory("ball2", ShortKeys::of<Ball2>(model)); }

}  // namespace nearjoin::index::edit
