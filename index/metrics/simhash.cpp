#define XXH_INLINE_ALL
#include "index/kernels/simhash.h"

#include <xxhash.h>

#include "index/kernels/distinct_hashes.h"
#include "index/metrics/common.h"
#include "index/schemes/hamming/schemes.h"

namespace nearjoin::index {
namespace {

// Makes a 64-bit code of the distinct tokens.
class TokenCode {
 public:
  static std::size_t bytes_for(std::size_t /*tokens*/) { return sizeof code_; }

  void clear() { hashes_.clear(); }
  void add(std::string_view token) { hashes_.add(XXH3_64bits(token.data(), token.size())); }
  std::string_view value() {
    const std::span<const std::uint64_t> hashes = hashes_.sorted();
    if (hashes.empty()) return {};
    code_ = simhash(hashes);
    return {reinterpret_cast<const char*>(&code_), sizeof code_};
  }

 private:
  DistinctHashes<std::uint64_t> hashes_;
  std::uint64_t code_ = 0;
};

}  // namespace

const Metric kSimhash{
    .name = "simhash",
    .summary = "long documents, by the bits that differ in a code of their tokens",
    .settings = {&kRadiusSetting, &kTokensSetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text_or_array,
    .parser = text_parser<TokenParser<TokenCode>>,
    .schemes = hamming::schemes,
};

}  // namespace nearjoin::index
