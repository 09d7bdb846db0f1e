#pragma once

#include "base/lists_by_key.h"
#include "index/join/loaded_rows.h"

namespace nearjoin::index {

// The rows that have each value, oldest first.
class CopyLists {
 public:
  CopyLists(const LoadedRows& loaded, SideOf side_of)
      : ids_(loaded.ids), side_of_(side_of), lists_(loaded.value_of, loaded.values.size()) {
    if (side_of == nullptr) return;
    runs_.assign(ids_.size(), 1);
    for (std::size_t value = 0; value < loaded.values.size(); ++value) {
      const auto rows = of(value);
      for (std::size_t i = rows.size() - 1; i > 0; --i) {
        if (side_of(ids_[rows[i - 1]]) == side_of(ids_[rows[i]])) runs_[rows[i - 1]] += runs_[rows[i]];
      }
    }
  }

  std::span<const std::uint32_t> of(std::size_t value) const { return lists_.of(value); }

  // Visits the value's rows before `end`. A run of rows on the side of the given id is skipped in one step.
  void for_each_partner(std::size_t value, std::string_view id, std::uint32_t end, const auto& visit) const {
    const auto rows = of(value);
    for (std::size_t i = 0; i < rows.size() && rows[i] < end;) {
      if (side_of_ != nullptr && side_of_(ids_[rows[i]]) == side_of_(id)) {
        i += runs_[rows[i]];
      } else {
        visit(rows[i++]);
      }
    }
  }

 private:
  const Strings& ids_;
  SideOf side_of_;
  ListsByKey lists_;
  std::vector<std::uint32_t> runs_;  // for each row, how many copies from it on are on its side
};

}  // namespace nearjoin::index
