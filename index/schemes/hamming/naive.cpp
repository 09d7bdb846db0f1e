// naive: compare with everything.

#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/code_lookup.h"
#include "index/schemes/hamming/schemes.h"

namespace nearjoin::hamming {
namespace {

class Scan final : public CodeLookup {
 public:
  Scan(const LookupSpec& spec, CodeLayout layout, std::vector<std::uint64_t> codes)
      : CodeLookup(spec, layout) {
    codes_ = std::move(codes);
  }

  Access open(unsigned table) override { return table == 0 ? Access::scan : Access::skip; }
  void add_probes(std::uint32_t /*query*/, std::vector<Probe>& /*out*/) override {}
  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    match_codes(buckets, origins, limits, out, [](auto...) { return Claim::from_newer; });
  }
};

class Naive final : public Scheme {
 public:
  explicit Naive(unsigned bits) : arrangement_(bits) {}

  // Nothing is probed: the key only cuts the table into ranges.
  std::vector<TableShape> tables() const override { return {{64, arrangement_.words()}}; }

  void post(unsigned /*table*/, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    const std::vector<std::uint64_t> codes = arrangement_.arrange(values);
    for (std::size_t i = 0; i < refs.size(); ++i) out.put(&codes[i * arrangement_.words()], refs[i]);
  }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    return make_scan(spec, {arrangement_.words(), arrangement_.words()}, arrangement_.arrange(spec.queries));
  }

 private:
  Arrangement arrangement_;
};

}  // namespace

std::unique_ptr<Lookup> make_scan(const LookupSpec& spec, CodeLayout layout,
                                  std::vector<std::uint64_t> codes) {
  return std::make_unique<Scan>(spec, layout, std::move(codes));
}

std::unique_ptr<Scheme> make_naive(const Settings& settings) {
  return std::make_unique<Naive>(settings.bits);
}

}  // namespace nearjoin::hamming
