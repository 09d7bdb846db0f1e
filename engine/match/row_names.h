#pragma once

#include "base/text_map.h"
#include "index/matching/sheet.h"

namespace nearjoin::engine::matching {

// Names the sheet's rows in a review, and finds them again by the names in an option's table. A row goes by
// its id. Where several have one id, each also has its line, as in 17#230.
class RowNames {
 public:
  explicit RowNames(const index::matching::Sheet& sheet);

  std::string of(std::uint32_t row) const;

  // With two tables, `is_b` looks in the second. Throws bad_value, with the option and the line, unless just
  // one row has the name.
  std::uint32_t find(std::string_view name, bool is_b, std::string_view option, std::uint64_t line) const;

 private:
  struct Table {
    TextMap<std::uint32_t> by_name;
    ViewMap<std::uint32_t> by_number;  // for ids with leading zeros, which a spreadsheet drops
  };

  const index::matching::Sheet& sheet_;
  std::array<Table, 2> tables_;
};

}  // namespace nearjoin::engine::matching
