// ball1: a string is stored under itself, and a query probes every string within the radius.

#include "index/schemes/edit/ball.h"

namespace nearjoin::index::edit {
namespace {

class Ball1 final : public keyed::KeyGenerator {
 public:
  Ball1(EditModel model, std::uint32_t /*radius*/) : ball_(model) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    out.push_back({keyed::key_of(fold(value))});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    for (const Folded string : ball_.around(fold(query.value), query.threshold.numerator, query.partners))
      out.push_back(keyed::key_of(string));
  }
  double count_stored(std::uint32_t /*size*/) const override { return 1; }
  double count_probed(const keyed::Query& query) const override {
    return ball_.count(query.size, query.threshold.numerator);
  }

 private:
  Ball ball_;
};

}  // namespace

SchemeFactory ball1(EditModel model) { return ball_factory("ball1", ShortKeys::of<Ball1>(model)); }

}  // namespace nearjoin::index::edit
