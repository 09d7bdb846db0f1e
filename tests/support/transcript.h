#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "index/model/answers.h"

// Answers written down as text, so that any two can be compared and their first difference shown.
namespace nearjoin {

using Transcript = std::vector<std::string>;

inline std::string pair_text(std::string_view older, std::string_view newer, index::Distance distance) {
  return fmt::format("{} and {} at {}", older, newer, 1.0 * distance.numerator / distance.denominator);
}

inline index::PairSink write_pairs(Transcript& out) {
  return [&out](std::string_view older, std::string_view newer, index::Distance distance) {
    out.push_back(pair_text(older, newer, distance));
  };
}

// Writes a line for each group.
inline index::GroupSink write_groups(Transcript& out) {
  return [&out](std::string_view id, std::uint64_t position, std::uint64_t size) {
    if (position == 0 || out.empty()) out.emplace_back();
    out.back() += fmt::format("{} is {} of {}; ", id, position, size);
  };
}

inline Transcript sorted(Transcript lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

inline testing::AssertionResult same(const Transcript& actual, const Transcript& expected) {
  const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  if (got == actual.end() && wanted == expected.end()) return testing::AssertionSuccess();
  const auto show = [](const std::string& line) { return testing::PrintToString(line.substr(0, 300)); };
  return testing::AssertionFailure() << actual.size() << " lines for " << expected.size() << "; line "
                                     << got - actual.begin() + 1 << " is\n  "
                                     << (got == actual.end() ? "missing" : show(*got))
                                     << "\nand should be\n  "
                                     << (wanted == expected.end() ? "absent" : show(*wanted));
}

}  // namespace nearjoin
