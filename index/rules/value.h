#pragma once

#include <span>
#include <string_view>

#include "base/coding.h"

// A row's value under a rule is a byte of flags, and then each of the rule's parts after its length. A part
// is a value of its clause's metric, and is empty for a blank.
namespace nearjoin::index::rules {

// With negative weights or a score, a row may match others and yet not its own copies.
inline constexpr char kSolitary = 1;

inline bool is_solitary(std::string_view value) { return (value.front() & kSolitary) != 0; }

inline void split_value(std::string_view value, std::span<std::string_view> parts) {
  Decoder decoder(value.substr(1));
  for (std::string_view& part : parts) part = decoder.bytes();
}

inline std::string_view part_of(std::string_view value, std::size_t number) {
  Decoder decoder(value.substr(1));
  for (; number > 0; --number) decoder.bytes();
  return decoder.bytes();
}

}  // namespace nearjoin::index::rules
