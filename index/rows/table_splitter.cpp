#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "index/rows/cell_reader.h"
#include "index/rows/faults.h"
#include "index/rows/json_row.h"
#include "index/rows/splitter.h"
#include "index/text/basics.h"

namespace nearjoin {
namespace {

struct MetaColumn {
  std::size_t place = 0;
  std::string key;  // in JSON, with its colon
  bool named = true;
};

// A name that is taken gets the column's number appended.
std::vector<MetaColumn> meta_columns(const TableHeader& header) {
  const std::vector<std::string_view> names = header.names.views();
  const std::set<std::string_view> given(names.begin(), names.end());
  std::set<std::string> used;
  std::vector<MetaColumn> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == header.id_column || std::ranges::count(header.value_columns, i) > 0) continue;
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

class TableSplitter final : public Splitter {
 public:
  TableSplitter(const ReadAt& bytes, const Layout& layout, const TableHeader& header)
      : reader_(bytes, header.delimiter, header.line),
        layout_(layout),
        header_(header),
        meta_columns_(meta_columns(header)),
        is_export_(header.names.views() == std::vector<std::string_view>{"id", "value", "meta"} &&
                   header.id_column == 0 && header.value_columns == std::vector<std::size_t>{1}) {
    reader_.next();
  }

  bool next(RawRow& row) override {
    const TableRow* read = reader_.next();
    while (layout_.header_may_repeat && read != nullptr && repeats_header(*read)) read = reader_.next();
    if (read == nullptr) return false;
    row.line = read->line;
    row.source = read->source;
    row.problem = read->problem;
    if (row.problem.empty()) check_width(read->cells, row.problem);
    if (!row.problem.empty()) return true;
    row.id = {RawValue::Kind::text, header_.id_column ? cell(read->cells, *header_.id_column) : ""};
    row.value =
        header_.value_columns.empty() ? RawValue{} : RawValue{RawValue::Kind::text, value_of(read->cells)};
    row.meta = meta_of(read->cells);
    if (is_export_) restore_json(cell(read->cells, 2), row);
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

  void check_width(const Strings& cells, std::string& problem) const {
    for (std::size_t i = header_.names.size(); i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      problem = fmt::format("the row has {} cells and the header {}; put a cell that holds {:?} in quotes",
                            cells.size(), header_.names.size(), header_.delimiter);
      return;
    }
  }

  std::string_view value_of(const Strings& cells) {
    if (header_.value_columns.size() == 1) return cell(cells, header_.value_columns[0]);
    value_.clear();
    for (const std::size_t place : header_.value_columns) append_part(value_, cell(cells, place));
    return value_;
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

  // Records exported as CSV hold their meta, and their value if it is an array, as JSON text.
  void restore_json(std::string_view meta, RawRow& row) {
    if (meta.starts_with('{') && read_json_container(meta, meta_)) row.meta = meta_;
    if (layout_.takes_arrays && row.value.text.starts_with('[') &&
        read_json_container(row.value.text, value_))
      row.value = {RawValue::Kind::other, value_};
  }

  CellReader reader_;
  const Layout& layout_;
  const TableHeader& header_;
  std::vector<MetaColumn> meta_columns_;
  bool is_export_;
  std::string value_;
  std::string meta_;
  std::uint64_t meta_bytes_ = 0;
  std::uint64_t meta_allowed_ = std::uint64_t{256} << 20;
};

}  // namespace

std::unique_ptr<Splitter> split_table(const ReadAt& bytes, const Layout& layout, const TableHeader& header) {
  return std::make_unique<TableSplitter>(bytes, layout, header);
}

}  // namespace nearjoin
