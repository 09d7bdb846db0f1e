#pragma once

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/text_map.h"
#include "formats/row/export_guard.h"
#include "index/matching/sheet.h"

namespace nearjoin::engine::matching {

// Finds the sheet's rows by the ids that an option's table names.
class RowFinder {
 public:
  RowFinder(const index::matching::Sheet& sheet, std::string_view option)
      : option_(option), has_two_(sheet.second() != nullptr) {
    for (std::uint32_t row = 0; row < sheet.size(); ++row) {
      const auto [found, is_new] = rows_[sheet.is_in_first(row) ? 0 : 1].emplace(sheet.id(row), row);
      if (!is_new) found->second = kSeveral;
    }
  }

  // With two tables, `is_b` looks in the second. Throws bad_value, with the line, unless just one row has the
  // id.
  std::uint32_t find(std::string_view id, bool is_b, std::uint64_t line) const {
    const ViewMap<std::uint32_t>& rows = rows_[is_b && has_two_ ? 1 : 0];
    auto found = rows.find(id);
    if (found == rows.end()) found = rows.find(formats::without_guard(id, /*is_value=*/false));
    if (found != rows.end() && found->second != kSeveral) return found->second;
    refuse_line(line, fmt::format("⟦{}⟧ names the id {}, which {}", option_, excerpt(id),
                                  found != rows.end()
                                      ? "several rows have; set ⟦id_field⟧ to a column that tells them apart"
                                  : is_b && has_two_ ? "no row of the other table has"
                                                     : "no row has"));
  }

 private:
  static constexpr std::uint32_t kSeveral = UINT32_MAX;

  std::string_view option_;
  bool has_two_;
  std::array<ViewMap<std::uint32_t>, 2> rows_;  // by table
};

}  // namespace nearjoin::engine::matching
