// The outputs that give the rows back: marked, merged and kept.

#include <fmt/core.h>

#include "base/text_map.h"
#include "engine/match/job.h"
#include "engine/match/row_writer.h"

namespace nearjoin::engine::matching {
namespace {

using Cell = RowWriter::Cell;

// An entity has the id of its first row. If an earlier entity has taken that, the line is added.
class EntityNames {
 public:
  EntityNames(const Sheet& sheet, std::span<const std::uint32_t> entities)
      : sheet_(sheet), needs_line_(entities.size()) {
    ViewMap<bool> taken;
    for (std::size_t row = 0; row < entities.size(); ++row)
      needs_line_[row] = entities[row] == row && !taken.emplace(sheet.id(row), true).second;
  }

  Cell of(std::uint32_t entity) const {
    return {needs_line_[entity] ? fmt::format("{}#{}", sheet_.id(entity), sheet_.line(entity))
                                : std::string(sheet_.id(entity))};
  }

 private:
  const Sheet& sheet_;
  std::vector<bool> needs_line_;
};

Cell score_of(std::optional<index::Distance> distance) {
  return {distance ? similarity_text(*distance) : "", true};
}

void write_partners(const Job& job, std::span<const RowPair> partners) {
  const formats::WholeTable& first = job.sheet.first();
  RowWriter writer(job.call, first, {"match", "score"}, job.sheet.second());
  auto next = partners.begin();
  for (std::size_t row = 0; row < first.size(); ++row) {
    if (next == partners.end() || next->a != row) writer.write(std::array<Cell, 2>{}, row);
    for (; next != partners.end() && next->a == row; ++next)
      writer.write(std::array{Cell{std::string(job.sheet.id(next->b))}, score_of(next->distance)}, row,
                   next->b - first.size());
  }
  writer.finish();
}

}  // namespace

void write_marked(const Job& job, const Result& result) {
  if (job.has_two_tables()) return write_partners(job, result.partners);
  const std::vector<std::uint32_t>& entities = result.entities;
  const ListsByKey members(entities, entities.size());
  const EntityNames names(job.sheet, entities);
  const auto nearest = job.comparison.nearest_within(entities);
  RowWriter writer(job.call, job.sheet.first(), {"entity", "entity_size", "score"});
  for (std::size_t row = 0; row < entities.size(); ++row) {
    writer.write(
        std::array{names.of(entities[row]), Cell{std::to_string(members.of(entities[row]).size()), true},
                   score_of(nearest[row])},
        row);
  }
  writer.finish();
}

void write_kept(const Job& job, const Result& result) {
  RowWriter writer(job.call, job.sheet.first(), {});
  for (std::size_t row = 0; row < result.entities.size(); ++row) {
    if (result.entities[row] == row) writer.write({}, row);
  }
  writer.finish();
}

void write_merged(const Job& job, const Result& result) {
  const formats::WholeTable& table = job.sheet.first();
  const ListsByKey members(result.entities, table.size());
  const EntityNames names(job.sheet, result.entities);
  RowWriter writer(job.call, table, {"entity", "entity_size"});
  std::vector<std::pair<std::ptrdiff_t, std::size_t>> fullest_first;  // blanks and row
  std::vector<std::size_t> rows;
  for (std::uint32_t entity = 0; entity < table.size(); ++entity) {
    if (members.of(entity).empty()) continue;
    fullest_first.clear();
    for (const std::uint32_t row : members.of(entity))
      fullest_first.emplace_back(
          std::ranges::count_if(table.columns, [&](const auto& column) { return column[row].empty(); }), row);
    std::ranges::sort(fullest_first);
    rows.clear();
    for (const auto& [blanks, row] : fullest_first) rows.push_back(row);
    writer.write_merged(std::array{names.of(entity), Cell{std::to_string(rows.size()), true}}, rows);
  }
  writer.finish();
}

}  // namespace nearjoin::engine::matching
