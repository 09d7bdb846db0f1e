// splitting: at similarity t, a set of n tokens and its partner differ in at most h = n (1 - t) / t tokens.
// The tokens' hashes are cut into more than h equal stretches, so of any h + 1 of a set's parts one is the
// partner's too. A set is stored under its fullest ones, and a query probes all of its own. Sets of about the
// same size, a class, are cut alike.

#include <algorithm>

#include "index/kernels/jaccard.h"
#include "index/schemes/jaccard/schemes.h"

namespace nearjoin::index::jaccard {
namespace {

using keyed::Query;

// The largest size of a class names it. There are four classes to each doubling.
std::uint32_t class_of(std::uint32_t size) { return size | ((std::bit_floor(size) - 1) >> 2); }

class Splitting final : public keyed::KeyGenerator {
 public:
  explicit Splitting(Distance threshold) : threshold_(threshold) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    const std::uint32_t size = token_count(value);
    cut(value, class_of(size));
    const auto end = parts_.begin() + stored_parts(size);
    std::nth_element(parts_.begin(), end, parts_.end(), std::greater());
    for (auto part = parts_.begin(); part != end; ++part) out.push_back({static_cast<std::uint32_t>(*part)});
  }

  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    for_each_class(query.partners, [&](std::uint32_t size_class) {
      cut(query.value, size_class);
      out.insert(out.end(), parts_.begin(), parts_.end());
    });
  }

  double count_stored(std::uint32_t size) const override { return stored_parts(size); }
  double count_probed(const Query& query) const override {
    double probes = 0;
    for_each_class(query.partners, [&](std::uint32_t size_class) { probes += part_count(size_class); });
    return probes;
  }

 private:
  template <typename Visit>
  static void for_each_class(keyed::Sizes sizes, Visit visit) {
    for (std::uint32_t size = sizes.least; size <= sizes.most; size = class_of(size) + 1)
      visit(class_of(size));
  }

  // Otherwise there would be more parts than tokens, and a class is one key.
  bool can_cut() const { return 2ULL * threshold_.numerator < threshold_.denominator; }

  std::uint32_t stored_parts(std::uint32_t size) const {
    if (!can_cut()) return 1;
    return std::uint64_t{size} * threshold_.numerator / (threshold_.denominator - threshold_.numerator) + 1;
  }
  // Some to spare, so that the emptiest need not be stored.
  std::uint32_t part_count(std::uint32_t size_class) const {
    return stored_parts(size_class) + stored_parts(size_class) / 8;
  }

  // Leaves in `parts_` the size of each part, above its key.
  void cut(std::string_view set, std::uint32_t size_class) {
    const std::uint32_t count = part_count(size_class);
    const std::uint32_t size = can_cut() ? token_count(set) : 0;
    parts_.resize(count);
    for (std::uint32_t part = 0, at = 0; part < count; ++part) {
      const std::uint32_t begin = at;
      std::uint64_t sum = std::uint64_t{size_class} << 32 | part;
      for (; at < size && (token_at(set, at).high >> 32) * count >> 32 == part; ++at)
        sum += token_at(set, at).low;
      parts_[part] = std::uint64_t{at - begin} << 32 | keyed::key_of(sum);
    }
  }

  Distance threshold_;
  std::vector<std::uint64_t> parts_;
};

keyed::MakeKeyGenerator generators(const Settings& settings, NoChoices /*choices*/, Use /*use*/) {
  return [threshold = settings.threshold] { return std::make_unique<Splitting>(threshold); };
}

}  // namespace

SchemeFactory splitting() { return keyed::factory("splitting", choose_nothing, generators); }

}  // namespace nearjoin::index::jaccard
