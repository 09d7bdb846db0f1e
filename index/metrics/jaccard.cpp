#define XXH_INLINE_ALL
#include <xxhash.h>

#include "index/kernels/distinct_hashes.h"
#include "index/metrics/common.h"
#include "index/schemes/jaccard/schemes.h"

namespace nearjoin::index {
namespace {

// Makes a set, as index/kernels/jaccard.h lays it out.
class TokenSet {
 public:
  static std::size_t bytes_for(std::size_t tokens) { return tokens * sizeof(TokenHash); }

  void clear() { hashes_.clear(); }
  void add(std::string_view token) {
    const XXH128_hash_t hash = XXH3_128bits(token.data(), token.size());
    hashes_.add({hash.high64, hash.low64});
  }
  std::string_view value() {
    const std::span<const TokenHash> sorted = hashes_.sorted();
    return {reinterpret_cast<const char*>(sorted.data()), sorted.size_bytes()};
  }

 private:
  DistinctHashes<TokenHash> hashes_;
};

}  // namespace

const Metric kJaccard{
    .name = "jaccard",
    .summary = "sets and documents, by the share of tokens in common",
    .settings = {&kSimilaritySetting, &kTokensSetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text_or_array,
    .parser = text_parser<TokenParser<TokenSet>>,
    .verifier = [](const Settings&) { return jaccard::verifier(); },
    .schemes = jaccard::schemes,
};

}  // namespace nearjoin::index
