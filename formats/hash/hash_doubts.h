#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/error.h"
#include "formats/row/splitter.h"

namespace nearjoin::formats {

// Some misreadings of hashes show in no single row, since row numbers and decimal numbers are valid hex too.
// This watches all rows of an input for them. Real hashes clear both doubts with their first row.
class HashDoubts {
 public:
  // `bits` is the width, if users gave one. On a line, the hash may have been put after its id.
  HashDoubts(std::optional<unsigned> bits, std::optional<Encoding> encoding, bool are_lines);

  void see(const RawRow& row) {
    if (may_be_decimal_ || may_be_second_) weigh(row);
  }

  // Names the cause, if the rows seen were most likely misread.
  std::optional<RowError> misreading() const;

 private:
  void weigh(const RawRow& row);
  bool seem_decimal() const;

  std::optional<std::size_t> full_digits_;
  std::size_t longest_ = 0;
  RowError longest_row_;  // its line, and its value

  bool may_be_decimal_;
  bool any_padded_ = false;
  std::set<std::string> numbers_;   // the first distinct ones above 9
  std::size_t telling_digits_ = 0;  // in those, other than zero

  bool may_be_second_;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_with_a_later_hash_ = 0;
  RowError first_later_hash_;
  bool counts_rows_ = true;  // the first words are numbers that rise
  std::uint64_t last_count_ = 0;
  std::uint64_t rows_with_a_short_hash_ = 0;
  RowError first_short_hash_;
};

// The first word of the text that looks like a hash; empty if there is none.
std::string_view hash_among(std::string_view words, bool may_be_short = false);

// Advice for a line whose hash is not its first word.
std::string hash_comes_first(std::string_view hash);

}  // namespace nearjoin::formats
