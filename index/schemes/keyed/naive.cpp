// naive: compare with everything. A stored index is the scan table alone. A join on several reducers takes
// the values group by group, and each meets the earlier ones in its column of the triangle.

#include "base/hashing.h"
#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/triangle.h"

namespace nearjoin::index::keyed {
namespace {

class TriangleKeys final : public KeyGenerator {
 public:
  explicit TriangleKeys(Triangle triangle) : triangle_(triangle) {}

  void add_stored(std::string_view value, std::vector<StoredKey>& out) override {
    triangle_.for_each_stored(triangle_.group_of(hash_bytes(value)),
                              [&](std::uint64_t key) { out.push_back({key_of(key)}); });
  }
  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    triangle_.for_each_probed(triangle_.group_of(hash_bytes(query.value)), /*in_self_join=*/true,
                              [&](std::uint64_t key) { out.push_back(key_of(key)); });
  }
  double count_stored(std::uint32_t /*size*/) const override { return (triangle_.groups + 1) / 2.0; }
  double count_probed(const Query& /*query*/) const override { return count_stored(0); }

 private:
  Triangle triangle_;
};

class TriangleScheme final : public KeyedScheme {
 public:
  TriangleScheme(const Settings& settings, Triangle triangle)
      : KeyedScheme(parts_for(settings, triangle)), triangle_(triangle) {}

  std::uint32_t rank_of(std::string_view value) const override {
    return triangle_.group_of(hash_bytes(value));
  }
  Stretch visitors(ValueSpan values, Stretch posted) const override { return {posted.begin, values.size()}; }

 private:
  static Parts parts_for(const Settings& settings, Triangle triangle) {
    Parts parts =
        Parts::of(settings, Use::one_shot, [=] { return std::make_unique<TriangleKeys>(triangle); });
    parts.ranks_by_size = false;
    return parts;
  }

  Triangle triangle_;
};

Estimate estimate(const Planning& planning, Triangle triangle) {
  const Cost cost = triangle.cost(planning.values);
  return {cost, estimate_keys(planning, nullptr).nanoseconds +
                    (cost.map - 1) * posting_time(planning.use, kShape.width)};
}

std::unique_ptr<Scheme> make(const Settings& settings, Triangle triangle, Use use) {
  if (triangle.groups == 1) return make_keyed_scheme(settings, use, nullptr);
  return std::make_unique<TriangleScheme>(settings, triangle);
}

}  // namespace

SchemeFactory naive() { return scheme_factory(kNaive, plan_triangle, estimate, make); }

}  // namespace nearjoin::index::keyed
