#pragma once

#include <any>
#include <cstdint>
#include <string_view>

namespace nearjoin::index {

// What an index is for. Both a one-shot join and a map-reduce job are self-joins, in which a value looks only
// for those that are no larger, but only the first can sweep.
enum class Use : std::uint8_t { stored, one_shot, map_reduce };

// All that fixes which keys a value has. A collection stores its plan, so what a plan means never changes.
struct Plan {
  std::string_view algorithm;  // the name of a SchemeFactory
  std::any choices;            // of a type that only that factory knows
  Use use = Use::stored;
};

}  // namespace nearjoin::index
