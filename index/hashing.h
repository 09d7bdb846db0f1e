#pragma once

#include <cstdint>
#include <string_view>

namespace nearjoin {

// XXH3-64. Stored tables are keyed by it, so it can never change.
std::uint64_t hash_bytes(std::string_view bytes);

}  // namespace nearjoin
