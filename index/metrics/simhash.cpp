#define XXH_INLINE_ALL

#include <xxhash.h>

#include "index/kernels/distinct_hashes.h"
#include "index/metrics/common.h"
#include "index/schemes/hamming/schemes.h"

namespace nearjoin::index {
namespace {

// Each bit is set if more than half of the hashes set it. Codes are stored, so this can never change.
std::uint64_t simhash(std::span<const std::uint64_t> hashes) {
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  constexpr std::size_t kMostInAByte = 255;
  std::array<std::size_t, 64> votes{};
  for (std::size_t at = 0; at < hashes.size(); at += kMostInAByte) {
    std::array<std::uint64_t, 8> lanes{};  // byte b of lane k counts bit 8b + k
    for (const std::uint64_t hash : hashes.subspan(at, std::min(kMostInAByte, hashes.size() - at))) {
      for (unsigned k = 0; k < 8; ++k) lanes[k] += hash >> k & kLowBits;
    }
    for (unsigned bit = 0; bit < 64; ++bit) votes[bit] += lanes[bit % 8] >> (bit / 8 * 8) & 0xff;
  }
  std::uint64_t code = 0;
  for (unsigned bit = 0; bit < 64; ++bit) code |= std::uint64_t{2 * votes[bit] > hashes.size()} << bit;
  return code;
}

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
