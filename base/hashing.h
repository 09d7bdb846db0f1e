#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace nearjoin::inline base {

// XXH3-64. Stored tables are keyed by it, so it can never change.
std::uint64_t hash_bytes(std::string_view bytes);
std::vector<std::uint64_t> hash_each(std::span<const std::string_view> list);

}  // namespace nearjoin::inline base
