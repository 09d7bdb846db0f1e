#include "formats/whole_table.h"

#include <fmt/format.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "base/text_map.h"
#include "formats/layouts.h"
#include "formats/named_cells.h"
#include "formats/row/cell_screen.h"
#include "formats/row/faults.h"
#include "formats/table/cell_reader.h"
#include "formats/table/table_outline.h"

namespace nearjoin::formats {
namespace {

using CellKind = WholeTable::CellKind;

bool is_header_a_guess(const Layout& layout, const InputOptions& options) {
  return layout.header && !options.header && !options.id_field &&
         std::ranges::none_of(layout.header->names.views(), is_named_like_an_id);
}

Layout without_header(const ReadAt& bytes, InputOptions options) {
  options.header = kNoHeader;
  return guess_layout(bytes, options);
}

// A first row that is much like data is data.
Layout layout_for(const ReadAt& bytes, const InputOptions& options) {
  Layout layout = guess_layout(bytes, options);
  if (!is_header_a_guess(layout, options)) return layout;
  const std::vector<std::string_view> names = layout.header->names.views();
  if (4 * std::ranges::count_if(names, looks_like_data) < std::ssize(names)) return layout;
  return without_header(bytes, options);
}

// So is one that a later row repeats in part, among other values. A whole repeat is a second header, and a
// column that holds nothing but its name is a box to tick.
bool names_recur_as_values(const WholeTable& table) {
  std::vector<std::size_t> repeats(table.size());
  std::size_t varied = 0;
  for (const WholeTable::Column& column : table.columns) {
    bool is_varied = false;
    for (std::size_t row = 0; row < table.size() && !is_varied; ++row)
      is_varied = !column[row].empty() && column[row] != column.name;
    if (!is_varied || column.name.empty()) continue;
    ++varied;
    for (std::size_t row = 0; row < table.size(); ++row) repeats[row] += column[row] == column.name ? 1 : 0;
  }
  return std::ranges::any_of(repeats, [&](std::size_t count) { return count >= 2 && count < varied; });
}

class TableBuilder {
 public:
  TableBuilder(const Layout& layout, WholeTable& table) : layout_(layout), table_(table) {
    table.placeholders =
        layout.missing.value_or(layout.header ? usual_placeholders() : std::vector<std::string>());
    if (!layout.header) return;
    for (const std::string_view name : layout.header->names.views()) add_column(name, layout.header->line);
  }

  void add(const RawRow& row) {
    if (layout_.header) {
      for (std::size_t i = 0; i < row.cells->size() && i < table_.columns.size(); ++i)
        add_cell(table_.columns[i], (*row.cells)[i], false);
    } else {
      walker_.walk(row, [&](const std::string& name, std::string_view cell, bool is_list) {
        const auto [place, is_new] = places_.emplace(name, table_.columns.size());
        if (is_new) add_column(name, row.line);
        add_cell(table_.columns[place->second], cell, is_list);
      });
    }
    table_.lines.push_back(row.line);
    for (WholeTable::Column& column : table_.columns) pad(column);
    table_.sources.push_back(layout_.header ? row.source : object_of(row));
  }

 private:
  void add_column(std::string_view name, std::uint64_t line) {
    if (table_.columns.size() == WholeTable::kMostColumns)
      refuse_line(line, fmt::format("the rows have more than {} columns", WholeTable::kMostColumns));
    pad(table_.columns.emplace_back(WholeTable::Column{.name = std::string(name)}));
  }

  void pad(WholeTable::Column& column) const {
    while (column.kinds.size() < table_.size()) {
      column.cells.push_back({});
      column.kinds.push_back(CellKind::blank);
    }
  }

  // Of two fields with one name, the first counts.
  void add_cell(WholeTable::Column& column, std::string_view cell, bool is_list) const {
    if (column.kinds.size() > table_.size()) return;
    const bool is_blank = trimmed(cell).empty() || is_among(table_.placeholders, cell);
    column.cells.push_back(cell);
    column.kinds.push_back(is_blank ? CellKind::blank : is_list ? CellKind::list : CellKind::text);
  }

  std::string_view object_of(const RawRow& row) {
    if (row.json.empty() || (row.json.starts_with('{') && !layout_.is_keyed)) return row.json;
    object_ = "{";
    if (layout_.is_keyed) append_json_string(object_ += R"("id":)", row.id.text);
    if (row.json.starts_with('{') && trimmed(row.json.substr(1)) == "}") return object_ += '}';
    if (layout_.is_keyed) object_ += ',';
    return row.json.starts_with('{') ? object_.append(row.json.substr(1))
                                     : object_.append(R"("value":)").append(row.json) += '}';
  }

  const Layout& layout_;
  WholeTable& table_;
  CellWalker walker_{layout_};
  TextMap<std::size_t> places_;
  std::string object_;
};

// Makes the cells of one column the readings of another, if there is one of that name.
void attach_readings(WholeTable& table, const WholeTable::Column& readings, std::string_view name) {
  if (const auto read = table.find(name)) table.columns[*read].read_as = readings.cells;
}

// An export of records has the fields of their rows under `value` and `meta`.
void unwrap_export(WholeTable& table) {
  const auto is_wrapped = [](const WholeTable::Column& column) {
    return column.name.starts_with("value.") || column.name.starts_with("meta.");
  };
  const auto is_a_note = [](const WholeTable::Column& column) {
    return is_among({"expires_at", "read_as"}, column.name);
  };
  const auto is_of_an_export = [&](const WholeTable::Column& column) {
    return is_wrapped(column) || is_a_note(column) || is_among({"id", "value", "meta"}, column.name);
  };
  if (!std::ranges::all_of(table.columns, is_of_an_export)) return;
  if (const auto readings = table.find("read_as")) attach_readings(table, table.columns[*readings], "value");
  if (!is_json(table.format)) return;
  std::erase_if(table.columns, is_a_note);
  for (WholeTable::Column& column : table.columns) {
    if (is_wrapped(column)) column.name.erase(0, column.name.find('.') + 1);
  }
}

// In JSON, an object under `read_as` says how the row's fields were read, and is no part of the row.
void take_readings(WholeTable& table) {
  constexpr std::string_view kPrefix = "read_as.";
  if (!is_json(table.format)) return;
  const auto holds_readings = [&](const WholeTable::Column& column) {
    return column.name.starts_with(kPrefix);
  };
  for (const WholeTable::Column& column : table.columns) {
    if (!holds_readings(column)) continue;
    const std::string field = column.name.substr(kPrefix.size());
    attach_readings(table, column, table.find("value." + field) ? "value." + field : field);
  }
  std::erase_if(table.columns, holds_readings);
}

void name_rows(WholeTable& table, const InputOptions& options, Faults& faults) {
  table.id_column = options.id_field && table.size() > 0 ? table.require(*options.id_field, "id_field")
                                                         : table.find(options.id_field.value_or("id"));
  ViewMap<bool> given;  // only if some row lacks an id
  if (table.id_column && std::ranges::count(table.columns[*table.id_column].kinds, CellKind::blank) > 0) {
    for (std::size_t row = 0; row < table.size(); ++row)
      given.emplace(table.columns[*table.id_column][row], true);
  }
  for (std::size_t row = 0; row < table.size(); ++row) {
    RawRow named{.line = table.lines[row]};
    if (table.id_column) {
      const WholeTable::Column& ids = table.columns[*table.id_column];
      named.id = {RawValue::Kind::text, ids.cells[row] == "NA" && !options.missing ? "NA" : ids[row]};
      check_id(named.id, named.problem);
      if (is_table(table.format)) check_not_rounded(named.id.text, named.problem);
    }
    if (!named.problem.empty()) faults.add(named);
    const std::string line = std::to_string(named.line);
    table.ids.push_back(!named.id.text.empty() ? std::string(named.id.text)
                        : given.contains(line) ? '#' + line
                                               : line);
  }
}

// Returns nothing if the rows must be numbered in another way.
std::optional<WholeTable> try_reading(const ReadAt& bytes, const Layout& layout, const InputOptions& options,
                                      const std::function<void(std::uint64_t)>& check_memory) {
  WholeTable table{.format = layout.format};
  TableBuilder builder(layout, table);
  Faults faults;
  RawRow row;
  std::uint64_t unchecked = 0;
  const auto splitter = make_splitter(bytes, layout);
  while (splitter->next(row)) {
    if (splitter->misnumbered()) return std::nullopt;
    row.problem.empty() ? builder.add(row) : faults.add(row);
    if ((unchecked += row.source.size() + 8 * table.columns.size()) < 64 << 10) continue;
    check_memory(table.memory());
    unchecked = 0;
  }
  take_readings(table);
  unwrap_export(table);
  name_rows(table, options, faults);
  if (faults.count > 0) faults.refuse();

  table.framing = in_charset(splitter->framing(), bytes, options.charset);
  if (layout.header) {
    table.has_header = layout.header_line != kNoHeader;
    table.has_own_escapes = layout.escape.value_or(Escape::quote) != Escape::quote;
    table.has_single_cells = layout.header->delimiter == kNoDelimiter;
    table.delimiter = !table.has_single_cells        ? layout.header->delimiter
                      : layout.format == Format::tsv ? '\t'
                                                     : ',';
  } else if (layout.is_keyed) {
    table.framing = {"application/json", "[", ",\n", "]\n", table.framing.charset};
  }
  return table;
}

}  // namespace

std::optional<std::size_t> WholeTable::find(std::string_view name) const {
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end())
    found = std::ranges::find(columns, ascii_lower(name),
                              [](const Column& one) { return ascii_lower(one.name); });
  return found == columns.end() ? std::nullopt : std::optional<std::size_t>(found - columns.begin());
}

bool WholeTable::is_a_mark(std::size_t column) const {
  const auto is_named = [&](std::size_t place, std::string_view name) {
    if (place >= columns.size() || !columns[place].name.starts_with(name)) return false;
    return columns[place].name.find_first_not_of("_0123456789", name.size()) == std::string::npos;
  };
  std::size_t marks = 0;
  for (;;) {
    if (is_named(marks, "entity") && is_named(marks + 1, "entity_size")) {
      marks += is_named(marks + 2, "score") ? 3 : 2;
    } else if (is_named(marks, "match") && is_named(marks + 1, "score")) {
      marks += 2;
    } else {
      return column < marks;
    }
  }
}

std::size_t WholeTable::require(std::string_view name, std::string_view named_by) const {
  constexpr std::size_t kMostListed = 100;
  if (const auto found = find(name)) return *found;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(columns.size(), kMostListed); ++i)
    names.push_back(excerpt(columns[i].name));
  throw Error(ErrorCode::bad_value,
              fmt::format("⟦{}⟧ names {}, but the rows have no such column; they have [{}]", named_by,
                          excerpt(name), fmt::join(names, ", ")));
}

// Its buffers grow by doubling, so on average they are half as large again as what they hold.
std::uint64_t WholeTable::memory() const {
  std::uint64_t bytes = sources.bytes() + 32 * size();
  for (const Column& column : columns) bytes += column.cells.bytes() + 9 * size();
  return bytes + bytes / 2;
}

WholeTable read_whole_table(const ReadAt& bytes, const InputOptions& options,
                            const std::function<void(std::uint64_t)>& check_memory) {
  Layout layout = layout_for(bytes, options);
  if (options.form_encoded && !is_json(layout.format) && lacks_line_ends(bytes)) refuse_flattened({});
  const auto read = [&] {
    std::optional<WholeTable> table;
    while (!(table = try_reading(bytes, layout, options, check_memory))) layout.row_a_line = false;
    return std::move(*table);
  };
  if (WholeTable table = read();
      !table.has_header || !is_header_a_guess(layout, options) || !names_recur_as_values(table))
    return table;
  layout = without_header(bytes, options);
  return read();
}

}  // namespace nearjoin::formats
