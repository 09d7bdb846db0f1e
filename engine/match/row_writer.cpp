#include "engine/match/row_writer.h"

#include <fmt/core.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/bytes/charsets.h"
#include "formats/json/json_merge.h"

namespace nearjoin::engine::matching {
namespace {

using formats::WholeTable;

std::string_view without_line_end(std::string_view row) {
  while (!row.empty() && is_line_end(row.back())) row.remove_suffix(1);
  return row;
}

std::string_view line_end_of(const WholeTable& table) {
  const std::string_view first =
      table.has_header || table.size() == 0 ? table.framing.opening : table.sources[0];
  return first.ends_with("\r\n") ? "\r\n" : "\n";
}

std::string unused_name(const WholeTable& table, const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; table.find(name); ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

// Gives a row of any format as a JSON object.
void append_object(std::string& out, const WholeTable& table, std::size_t row) {
  if (formats::is_json(table.format)) return void(out += table.sources[row]);
  for (const WholeTable::Column& column : table.columns) {
    append_json_string(out += &column == table.columns.data() ? '{' : ',', column.name);
    append_json_string(out += ':', column.cells[row]);
  }
  out += '}';
}

}  // namespace

RowWriter::RowWriter(Call& call, const WholeTable& table, std::vector<std::string> names,
                     const WholeTable* other)
    : table_(table),
      other_(other),
      names_(std::move(names)),
      framing_(table.framing),
      cells_(table.delimiter, line_end_of(table)) {
  for (std::string& name : names_) name = unused_name(table, name);
  if (table.format == formats::Format::lines)
    framing_.content_type.replace(0, std::strlen("text/plain"), "text/csv");
  // The first table's charset may lack the other's letters.
  if (other != nullptr && other->framing.charset != framing_.charset) {
    framing_.charset.clear();
    framing_.content_type.replace(std::min(framing_.content_type.find(';'), framing_.content_type.size()),
                                  std::string::npos, "; charset=utf-8");
  }
  call.begin_kept_rows(framing_);
  out_ = formats::encoder(framing_.charset, [&out = call.out](std::string_view bytes) { out.append(bytes); });
  formats::is_json(table.format) ? out_(framing_.opening) : write_header();
}

// What tells a spreadsheet how to read the table stays in front: a byte-order mark, and a sep= line.
void RowWriter::write_header() {
  std::string_view opening = framing_.opening;
  const std::size_t mark = opening.size() - without_mark(opening).size();
  const bool has_hint = ascii_lower(opening.substr(mark, 5)).find("sep=") != std::string::npos;
  out_(opening.substr(
      0, has_hint ? std::min(opening.find_first_not_of("\r\n", opening.find_first_of("\r\n")), opening.size())
                  : mark));
  if (!table_.has_header && table_.format != formats::Format::lines) return;
  for (const std::string& name : names_) cells_.add(name);
  for (const WholeTable::Column& column : table_.columns) cells_.add(column.name);
  for (std::size_t i = 0; other_ != nullptr && i < other_->columns.size(); ++i) {
    if (i != other_->id_column) cells_.add(unused_name(table_, "other_" + other_->columns[i].name));
  }
  out_(cells_.end_row());
}

void RowWriter::add_front(std::span<const Cell> front) {
  stop_if_cancelled();
  for (const Cell& cell : front) cells_.add_as_text(cell.text);
}

void RowWriter::add_cells(std::span<const std::size_t> row_of_column) {
  for (std::size_t i = 0; i < row_of_column.size(); ++i) {
    const std::string_view cell = table_.columns[i].cells[row_of_column[i]];
    formats::is_table(table_.format) ? cells_.add(cell) : cells_.add_as_text(cell);
  }
}

void RowWriter::write(std::span<const Cell> front, std::size_t row, std::optional<std::size_t> other_row) {
  if (formats::is_json(table_.format)) return write_object(front, table_.sources[row], other_row);
  add_front(front);
  // A row stays as it was written, unless cells must follow it, or it has quotes that ours would not go with.
  const std::string_view source = without_line_end(without_mark(table_.sources[row]));
  if (formats::is_table(table_.format) && other_ == nullptr && !table_.has_single_cells &&
      !table_.has_own_escapes) {
    cells_.add_written(source);
  } else {
    add_cells(std::vector(table_.columns.size(), row));
  }
  for (std::size_t i = 0; other_ != nullptr && i < other_->columns.size(); ++i) {
    if (i != other_->id_column) cells_.add_as_text(other_row ? other_->columns[i].cells[*other_row] : "");
  }
  out_(cells_.end_row());
}

void RowWriter::write_merged(std::span<const Cell> front, std::span<const std::size_t> rows) {
  if (rows.size() == 1) return write(front, rows[0]);
  if (formats::is_json(table_.format)) {
    std::vector<std::string_view> objects;
    for (const std::size_t row : rows) objects.push_back(table_.sources[row]);
    return write_object(front, formats::merge_objects(objects, table_.placeholders), std::nullopt);
  }
  std::vector<std::size_t> row_of_column;
  for (const WholeTable::Column& column : table_.columns) {
    const auto filled = std::ranges::find_if(rows, [&](std::size_t row) { return !column[row].empty(); });
    row_of_column.push_back(filled != rows.end() ? *filled : rows[0]);
  }
  // In an export, a value's reading goes with it.
  const auto value = table_.find("value");
  const auto readings = table_.find("read_as");
  if (value && readings && !table_.columns[*value].read_as.empty())
    row_of_column[*readings] = row_of_column[*value];
  add_front(front);
  add_cells(row_of_column);
  out_(cells_.end_row());
}

void RowWriter::write_object(std::span<const Cell> front, std::string_view object,
                             std::optional<std::size_t> other_row) {
  stop_if_cancelled();
  object_ = std::exchange(has_rows_, true) ? framing_.separator : "";
  object_ += '{';
  for (std::size_t i = 0; i < front.size(); ++i) {
    append_json_string(object_ += i == 0 ? "" : ",", names_[i]);
    object_ += ':';
    if (front[i].text.empty() || front[i].is_number) {
      object_ += front[i].text.empty() ? "null" : front[i].text;
    } else {
      append_json_string(object_, front[i].text);
    }
  }
  const std::string_view members = trimmed(trimmed(object).substr(1, trimmed(object).size() - 2));
  if (!members.empty()) object_.append(front.empty() ? "" : ",").append(members);
  if (other_ != nullptr) {
    append_json_string(object_ += ',', unused_name(table_, "other"));
    other_row ? append_object(object_ += ':', *other_, *other_row) : void(object_ += ":null");
  }
  out_(object_ += framing_.closing.empty() ? "}\n" : "}");
}

void RowWriter::finish() {
  out_(framing_.closing);
  out_({});
}

}  // namespace nearjoin::engine::matching
