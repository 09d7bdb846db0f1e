#include "index/search/distinct.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nearjoin {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::uint32_t Distinct::number(std::string_view text) {
  const auto [at, is_new] = numbers_.try_emplace(text, strings_.size());
  if (is_new) strings_.push_back(text);
  return at->second;
}

}  // namespace nearjoin
