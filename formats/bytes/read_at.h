#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace nearjoin::formats {

// Copies bytes from `offset` on into `out` and returns how many; fewer than asked only at the end.
using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<char> out)>;

using ByteSink = std::function<void(std::string_view)>;

}  // namespace nearjoin::formats
