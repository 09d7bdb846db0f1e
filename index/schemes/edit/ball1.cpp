// ball1: a string is stored under itself, and a query probes every string within the radius.

#include "index/schemes/edit/ball.h"
#include "index/schemes/keyed/recipes.h"

namespace nearjoin::edit {
namespace {

class Ball1 final : public keyed::Keyer {
 public:
  explicit Ball1(const Settings& settings) : ball_(settings.metric) {}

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

const Recipe kBall1 = ball_recipe<Ball1>(Algorithm::ball1);

}  // namespace nearjoin::edit
