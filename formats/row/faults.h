#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "formats/row/splitter.h"

namespace nearjoin::formats {

inline constexpr std::size_t kMaxIdBytes = 512;

inline std::string newlines_lost() { return "the input has no newline; " + remedy(Remedy::keep_newlines); }

// The bad rows of one input.
struct Faults {
  std::uint64_t count = 0;
  std::vector<RowError> listed;  // the first 100

  void add(const RawRow& row);

  // Throws bad_value with the listed rows, of which there is at least one.
  [[noreturn]] void refuse() const;
};

// Sets `problem` unless the id is absent or may be used as it is written.
void check_id(const RawValue& id, std::string& problem);

// Whether the input is one line without a line end, which is what curl -d makes of a file.
bool lacks_line_ends(const ReadAt& bytes);

// Throws bad_value, with the advice to keep the line ends.
[[noreturn]] void refuse_flattened(Faults faults);

}  // namespace nearjoin::formats
