#pragma once

#include <string_view>
#include <vector>

namespace nearjoin::engine {

// A stretch that two texts share, and then what each has in place of the other's.
struct Difference {
  std::string_view shared;
  std::string_view only_left;
  std::string_view only_right;
};

// Cuts two UTF-8 texts into such stretches: between characters if both are short, and else between words. The
// edits are as few as can be (Myers, 1986). If hundreds do not suffice, the last stretch holds all the rest.
std::vector<Difference> differences(std::string_view left, std::string_view right);

}  // namespace nearjoin::engine
