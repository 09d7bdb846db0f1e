#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/json/json_row.h"
#include "formats/row/cell_screen.h"
#include "formats/row/export_guard.h"
#include "formats/row/faults.h"
#include "formats/table/cell_reader.h"
#include "formats/table/table_header.h"

namespace nearjoin::formats {
namespace {

struct MetaColumn {
  std::size_t place = 0;
  std::string key;  // in JSON, with its colon
  bool named = true;
};

std::optional<std::size_t> read_as_column(const TableHeader& header, const Layout& layout) {
  for (std::size_t i = 0; i < header.names.size() && !layout.read_as_field.empty(); ++i) {
    if (header.names[i] == layout.read_as_field && std::ranges::count(header.value_columns, i) == 0) return i;
  }
  return std::nullopt;
}

// A name that is taken gets the column's number appended.
std::vector<MetaColumn> meta_columns(const TableHeader& header, std::optional<std::size_t> read_as_column) {
  const std::vector<std::string_view> names = header.names.views();
  const std::set<std::string_view> given(names.begin(), names.end());
  std::set<std::string> used;
  std::vector<MetaColumn> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == header.id_column || i == read_as_column || std::ranges::count(header.value_columns, i) > 0)
      continue;
    std::string name(names[i]);
    while (used.contains(name) || (name != names[i] && given.contains(name)))
      name += fmt::format("_{}", i + 1);
    MetaColumn& column = columns.emplace_back(MetaColumn{.place = i, .named = !names[i].empty()});
    append_json_string(column.key, name);
    column.key += ':';
    used.insert(std::move(name));
  }
  return columns;
}

// Whether the table is one of our own CSV answers: records or, where only ids are read, links, pairs or
// dropped rows. A table of users' own may have the header of records too, but then hardly JSON for its meta.
bool is_export(const ReadAt& bytes, const TableHeader& header, const Layout& layout) {
  if (header.names.size() > 5 || layout.header_line == kNoHeader) return false;
  const std::string names = fmt::to_string(fmt::join(header.names.views(), ","));
  if (!is_header_of_records(names)) {
    return !layout.screens_cells && (names == "a,b" || (names + ',').starts_with("a,b,distance,") ||
                                     (names + ',').starts_with("line,id,duplicate_of,"));
  }
  CellReader reader(bytes, {header.delimiter, layout.escape}, header.line + 1);
  const TableRow* first = reader.next();
  return first != nullptr && first->cells.size() == header.names.size() && first->cells[2].starts_with('{');
}

class TableSplitter final : public Splitter {
 public:
  TableSplitter(const ReadAt& bytes, const Layout& layout, const TableHeader& header)
      : layout_(layout),
        header_(header),
        is_export_(is_export(bytes, header, layout)),
        holds_records_(is_export_ && layout.object_fields.empty() && header.names[0] == "id" &&
                       header.id_column == 0 && header.value_columns == std::vector<std::size_t>{1}),
        reader_(bytes, {header.delimiter, layout.escape, /*trims=*/!is_export_}, header.line),
        read_as_column_(read_as_column(header, layout)),
        meta_columns_(meta_columns(header, read_as_column_)) {
    if (layout.missing) {
      placeholders_ = *layout.missing;
    } else if (layout.screens_cells && !is_export_) {
      placeholders_ = usual_placeholders();
    }
    if (layout.header_line != kNoHeader) reader_.next();
    if (layout.cells_hold_objects) objects_.emplace(layout.object_fields);
    for (const std::string& field : layout.object_fields) append_json_string(keys_.emplace_back(), field);
  }

  bool next(RawRow& row) override {
    const TableRow* read = reader_.next();
    while (layout_.header_may_repeat && read != nullptr && repeats_header(*read)) read = reader_.next();
    if (read == nullptr && objects_) objects_->require_fields();
    if (read == nullptr) return false;
    row.line = read->line;
    row.source = read->source;
    row.problem = read->problem;
    if (row.problem.empty()) check_width(*read, row.problem);
    if (!row.problem.empty()) return true;
    refuse_if_quotes_hide_rows(*read);
    row.cells = &read->cells;
    row.id = {RawValue::Kind::text, header_.id_column ? screened(*header_.id_column, row) : ""};
    if (objects_) {
      objects_->read(cell(read->cells, 1), cell(read->cells, 2), row);
      row.value.read_as = read_as_of(read->cells);
      return true;
    }
    row.value = header_.value_columns.empty() ? RawValue{}
                : keys_.empty()               ? RawValue{RawValue::Kind::text, value_of(row)}
                                              : RawValue{RawValue::Kind::other, object_of(row)};
    if (!layout_.names_fields) return true;
    row.meta = meta_of(read->cells);
    if (holds_records_) restore_json(row);
    row.value.read_as = read_as_of(read->cells);
    check_meta(row);
    return true;
  }

  Framing framing() const override {
    return {.content_type = header_.delimiter == '\t' ? "text/tab-separated-values; charset=utf-8"
                                                      : "text/csv; charset=utf-8",
            .opening = header_.source};
  }

 private:
  // A short row ends in blanks.
  static std::string_view cell(const Strings& cells, std::size_t place) {
    return place < cells.size() ? cells[place] : "";
  }

  // As in files that were put end to end. With one column it may well be a value.
  bool repeats_header(const TableRow& row) const {
    if (row.cells.size() < 2 || row.cells.size() != header_.names.size()) return false;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (row.cells[i] != header_.names[i]) return false;
    }
    return true;
  }

  void check_width(const TableRow& row, std::string& problem) const {
    for (std::size_t i = header_.names.size(); i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) continue;
      problem =
          fmt::format("the row has {} cells and the table {} columns; put a cell that holds {:?} in quotes",
                      row.cells.size(), header_.names.size(), header_.delimiter);
      if (const std::string_view advice = reader_.backslash_advice(row.source); !advice.empty())
        problem += fmt::format("; {}", advice);
      return;
    }
  }

  // Many writers of tabs and bars quote nothing. A cell of theirs that starts with a quote seems to reach to
  // the next one, which shows in that the lines it covers would make rows as they are.
  void refuse_if_quotes_hide_rows(const TableRow& row) const {
    const bool is_one_column = header_.delimiter == kNoDelimiter && layout_.format == Format::tsv;
    if (layout_.escape || (header_.delimiter != '\t' && header_.delimiter != '|' && !is_one_column)) return;
    if (row.source.find('"') == std::string_view::npos) return;
    const std::string hidden = is_one_column ? "\r\n" : std::string(1, header_.delimiter);
    const auto hides = [&](std::string_view cell) {
      return cell.find_first_of(hidden) != std::string_view::npos;
    };
    if (std::ranges::none_of(row.cells.views(), hides)) return;

    std::ptrdiff_t lead = 0;  // of the lines that would make rows over those that would not
    for (std::string_view rest = row.source; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      const auto cells = static_cast<std::size_t>(std::ranges::count(line, header_.delimiter)) + 1;
      if (cells > 1) lead += cells <= header_.names.size() ? 1 : -1;
    }
    if (lead <= 0 && !is_one_column) return;
    refuse_line(
        row.line,
        "a quote opens a cell, and what follows up to the next quote looks like further cells or rows; "
        "set ⟦escape=none⟧ if quotes are plain text, or ⟦escape=quote⟧ if all that is one cell");
  }

  // The text of a cell that is an id or a value.
  std::string_view screened(std::size_t place, RawRow& row) const {
    std::string_view text = cell(*row.cells, place);
    if (is_export_) {
      text = without_guard(text, header_.names[place] == "value");
    } else if (layout_.screens_cells) {
      check_not_rounded(text, row.problem);
    }
    // As an id, NA is more often Namibia or North America than nothing.
    if (place == header_.id_column && !layout_.missing && text == "NA") return text;
    return is_among(placeholders_, text) ? "" : text;
  }

  std::string_view value_of(RawRow& row) {
    if (header_.value_columns.size() == 1) return screened(header_.value_columns[0], row);
    value_.clear();
    for (const std::size_t place : header_.value_columns) append_part(value_, screened(place, row));
    return value_;
  }

  std::string_view object_of(RawRow& row) {
    value_.clear();
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      value_.append(1, i == 0 ? '{' : ',').append(keys_[i]).push_back(':');
      append_json_string(value_, screened(header_.value_columns[i], row));
    }
    return value_ += '}';
  }

  std::string_view meta_of(const Strings& cells) {
    meta_.clear();
    for (const MetaColumn& column : meta_columns_) {
      const std::string_view text = cell(cells, column.place);
      if (text.empty() && !column.named) continue;
      meta_.append(1, meta_.empty() ? '{' : ',').append(column.key);
      append_json_string(meta_, text);
    }
    if (!meta_.empty()) meta_ += '}';
    return meta_;
  }

  // Each row's meta repeats the header's names, so a small table could stand for any amount of it.
  void check_meta(RawRow& row) {
    constexpr std::uint64_t kMostGrowth = 1000;
    meta_bytes_ += row.meta.size();
    meta_allowed_ += row.source.size() * kMostGrowth;
    if (meta_bytes_ > meta_allowed_) {
      refuse_line(row.line,
                  fmt::format("the column names make the rows' meta over {} times as large as the rows; "
                              "shorten the names, or leave out columns",
                              kMostGrowth));
    }
    if (row.meta.size() > kMaxRowBytes)
      row.problem = fmt::format("the other columns come to over {} MiB as meta", kMaxRowBytes >> 20);
  }

  // Records exported as CSV hold their meta, and a value that is no text, as JSON. Null is an empty cell, and
  // the empty text a pair of quotes.
  void restore_json(RawRow& row) {
    const std::string_view value = cell(*row.cells, 1);
    const std::string_view meta = cell(*row.cells, 2);
    if (meta.starts_with('{') && read_json_container(meta, meta_)) row.meta = meta_;
    if (value.empty() && row.source.find(",\"\",") == std::string_view::npos) row.value = {};
    if (layout_.takes_arrays && (value.starts_with('[') || value.starts_with('{')) &&
        read_json_container(value, value_))
      row.value = {RawValue::Kind::other, value_};
  }

  std::string_view read_as_of(const Strings& cells) const {
    return read_as_column_ ? cell(cells, *read_as_column_) : "";
  }

  const Layout& layout_;
  const TableHeader& header_;
  bool is_export_;
  bool holds_records_;
  CellReader reader_;
  std::optional<std::size_t> read_as_column_;
  std::vector<MetaColumn> meta_columns_;
  std::vector<std::string> placeholders_;
  std::vector<std::string> keys_;  // of an object's fields, in JSON
  std::optional<ObjectReader> objects_;
  std::string value_;
  std::string meta_;
  std::uint64_t meta_bytes_ = 0;
  std::uint64_t meta_allowed_ = std::uint64_t{256} << 20;
};

}  // namespace

std::unique_ptr<Splitter> split_table(const ReadAt& bytes, const Layout& layout, const TableHeader& header) {
  return std::make_unique<TableSplitter>(bytes, layout, header);
}

}  // namespace nearjoin::formats
