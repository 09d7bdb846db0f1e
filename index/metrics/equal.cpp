// equal: two texts are at distance 0 if their bytes are the same after `ignore` and `synonyms`, and otherwise
// at distance 1. A value's hash is both its one key and its signature.

#include "base/hashing.h"
#include "index/metrics/common.h"
#include "index/schemes/keyed/key_generator.h"

namespace nearjoin::index {
namespace {

constexpr Distance kUnequal{1};

class Equality final : public keyed::Verifier {
 public:
  std::uint32_t size_of(std::string_view value) const override { return keyed::as_size(value.size()); }
  keyed::Sketch sketch(std::string_view value) override { return {size_of(value), hash_bytes(value)}; }
  keyed::Sizes partners(std::uint32_t size, Distance limit) const override {
    return limit < kUnequal ? keyed::Sizes{size, size} : keyed::Sizes{1, kMaxValueSize};
  }
  std::uint32_t most_flips(std::uint32_t /*size*/, std::uint32_t /*other_size*/,
                           Distance limit) const override {
    return limit < kUnequal ? 0 : 64;
  }

  void set_query(std::string_view query) override { query_ = query; }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const Distance found = value == query_ ? Distance{} : kUnequal;
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double /*size*/, Distance /*limit*/) const override { return 5; }

 private:
  std::string_view query_;
};

class WholeValue final : public keyed::KeyGenerator {
 public:
  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    out.push_back({keyed::key_of(hash_bytes(value))});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    out.push_back(keyed::key_of(hash_bytes(query.value)));
  }
  double count_stored(std::uint32_t /*size*/) const override { return 1; }
  double count_probed(const keyed::Query& /*query*/) const override { return 1; }
};

keyed::MakeKeyGenerator generators(const Settings& /*settings*/, NoChoices /*choices*/, Use /*use*/) {
  return [] { return std::make_unique<WholeValue>(); };
}

}  // namespace

const Metric kEqual{
    .name = "equal",
    .summary = "texts that are the same, such as emails and codes",
    .settings = {&kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings&) -> std::unique_ptr<keyed::Verifier> {
      return std::make_unique<Equality>();
    },
    .schemes = [] { return std::vector{keyed::naive(), keyed::factory("hash", choose_nothing, generators)}; },
};

}  // namespace nearjoin::index
