#include "base/hashing.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nearjoin::inline base {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::vector<std::uint64_t> hash_each(std::span<const std::string_view> list) {
  std::vector<std::uint64_t> hashes(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) hashes[i] = hash_bytes(list[i]);
  return hashes;
}

}  // namespace nearjoin::inline base
