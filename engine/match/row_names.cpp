#include "engine/match/row_names.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/row/export_guard.h"

namespace nearjoin::engine::matching {
namespace {

constexpr std::uint32_t kSeveral = UINT32_MAX;

void enter(auto& rows, std::string_view name, std::uint32_t row) {
  if (const auto [found, is_new] = rows.emplace(name, row); !is_new) found->second = kSeveral;
}

std::optional<std::uint32_t> look_up(const auto& rows, std::string_view name) {
  const auto found = rows.find(name);
  return found == rows.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

RowNames::RowNames(const index::matching::Sheet& sheet) : sheet_(sheet) {
  for (std::uint32_t row = 0; row < sheet.size(); ++row) {
    Table& table = tables_[sheet.is_in_first(row) ? 0 : 1];
    const std::string_view id = sheet.id(row);
    enter(table.by_name, id, row);
    if (id.starts_with('0') && std::ranges::all_of(id, is_digit))
      enter(table.by_number, id.substr(std::min(id.find_first_not_of('0'), id.size() - 1)), row);
  }
  for (std::uint32_t row = 0; row < sheet.size(); ++row) {
    if (const std::string name = of(row); name != sheet.id(row))
      enter(tables_[sheet.is_in_first(row) ? 0 : 1].by_name, name, row);
  }
}

std::string RowNames::of(std::uint32_t row) const {
  const std::string_view id = sheet_.id(row);
  if (look_up(tables_[sheet_.is_in_first(row) ? 0 : 1].by_name, id) == row) return std::string(id);
  return fmt::format("{}#{}", id, sheet_.line(row));
}

std::uint32_t RowNames::find(std::string_view name, bool is_b, std::string_view option,
                             std::uint64_t line) const {
  const bool is_other = is_b && sheet_.second() != nullptr;
  const Table& table = tables_[is_other ? 1 : 0];
  std::optional<std::uint32_t> row = look_up(table.by_name, formats::without_guard(name, /*is_value=*/false));
  if (!row) row = look_up(table.by_name, name);
  if (!row) row = look_up(table.by_number, name);
  if (row && *row != kSeveral) return *row;
  refuse_line(line, fmt::format("⟦{}⟧ names the id {}, which {}", option, excerpt(name),
                                row ? "several rows have; set ⟦id_field⟧ to a column that tells them apart"
                                : is_other ? "no row of the other table has"
                                           : "no row has"));
}

}  // namespace nearjoin::engine::matching
