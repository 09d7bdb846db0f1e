// naive: compare with everything. A stored index is one table, which is scanned. A join on K reducers hashes
// the values into J groups, where J (J + 1) / 2 <= K, and reducer (i, j) owns the pairs between groups i and
// j.

#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/code_lookup.h"
#include "index/schemes/hamming/schemes.h"
#include "index/schemes/hamming/timing.h"
#include "index/schemes/triangle.h"

namespace nearjoin::index::hamming {
namespace {

class Scan final : public Scheme {
 public:
  explicit Scan(unsigned bits) : arrangement_(bits) {}

  // Nothing is probed: the key only cuts the table into ranges.
  std::vector<TableShape> tables() const override { return {{64, arrangement_.words()}}; }

  void post(unsigned /*table*/, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    const std::vector<std::uint64_t> codes = arrangement_.arrange(values);
    for (std::size_t i = 0; i < refs.size(); ++i) out.put(&codes[i * arrangement_.words()], refs[i]);
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    const unsigned words = arrangement_.words();
    return std::make_unique<ScanLookup>(spec, CodeLayout{words, words}, arrangement_.arrange(spec.queries));
  }

 private:
  Arrangement arrangement_;
};

class TriangleLookup final : public CodeLookup {
 public:
  TriangleLookup(const LookupSpec& spec, const Arrangement& arrangement, Triangle triangle)
      : CodeLookup(spec, {arrangement.words() + 1, arrangement.words()}, arrangement.arrange(spec.queries)),
        triangle_(triangle) {}

  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    triangle_.for_each_probed(group_of(code_of(query)), spec_.first_own_ref.has_value(),
                              [&](std::uint64_t key) { out.push(key, query); });
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    match_codes(buckets, origins, limits, out,
                [&](std::uint64_t key, const std::uint64_t* query, const std::uint64_t* entry) {
                  if (*entry != key) return Claim::none;
                  return group_of(query) == group_of(entry + 1) ? Claim::from_newer : Claim::outright;
                });
  }

 private:
  unsigned group_of(const std::uint64_t* code) const { return triangle_.group_of(fold(code, layout_.words)); }

  Triangle triangle_;
};

class TriangleScheme final : public Scheme {
 public:
  TriangleScheme(unsigned bits, unsigned groups) : arrangement_(bits), triangle_{groups} {}

  std::vector<TableShape> tables() const override { return {{64, arrangement_.words() + 1}}; }
  double count_entries(std::string_view /*value*/) const override { return (triangle_.groups + 1) / 2.0; }

  void post(unsigned /*table*/, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    const std::vector<std::uint64_t> codes = arrangement_.arrange(values);
    for (std::size_t i = 0; i < refs.size(); ++i) {
      const std::uint64_t* code = &codes[i * arrangement_.words()];
      triangle_.for_each_stored(triangle_.group_of(fold(code, arrangement_.words())),
                                [&](std::uint64_t key) { out.put(key, code, refs[i]); });
    }
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    return std::make_unique<TriangleLookup>(spec, arrangement_, triangle_);
  }

 private:
  Arrangement arrangement_;
  Triangle triangle_;
};

Estimate estimate(const Planning& planning, Triangle triangle) {
  const unsigned words = words_for(planning.settings.bits);
  const Cost cost = triangle.cost(planning.values);
  if (triangle.groups > 1) {
    return {cost, scan_time(planning.values, keyed_width(words)) +
                      cost.map * posting_time(planning.use, words + 1)};
  }
  const double scanned = planning.use != Use::stored ? planning.values / 2 : planning.values;
  return {cost, scan_time(scanned, words) + posting_time(planning.use, words)};
}

std::unique_ptr<Scheme> make(const Settings& settings, Triangle triangle, Use /*use*/) {
  if (triangle.groups == 1) return std::make_unique<Scan>(settings.bits);
  return std::make_unique<TriangleScheme>(settings.bits, triangle.groups);
}

}  // namespace

SchemeFactory naive() { return scheme_factory(kNaive, plan_triangle, estimate, make); }

}  // namespace nearjoin::index::hamming
