#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <string_view>

#include "base/hashing.h"

namespace nearjoin::inline base {

struct TextHash {
  using is_transparent = void;
  using is_avalanching = void;

  std::size_t operator()(std::string_view text) const { return hash_bytes(text); }
};

// A hash map that owns its texts, and can be searched with views.
template <typename Value>
using TextMap = boost::unordered_flat_map<std::string, Value, TextHash, std::equal_to<>>;

// The same for texts that outlive the map.
template <typename Value>
using ViewMap = boost::unordered_flat_map<std::string_view, Value, TextHash>;

}  // namespace nearjoin::inline base
