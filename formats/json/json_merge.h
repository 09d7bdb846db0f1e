#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nearjoin::formats {

// Gives the first of some JSON objects, with what it lacks or leaves blank taken from the earliest other that
// has it, at any depth. Values stay as they were written, so a number keeps all its digits. A splitter must
// have checked the objects.
std::string merge_objects(std::span<const std::string_view> objects,
                          std::span<const std::string> placeholders);

}  // namespace nearjoin::formats
