#pragma once

#include "engine/call.h"
#include "formats/whole_table.h"
#include "formats/write/table_writer.h"

namespace nearjoin::engine::matching {

// Writes a table's rows in the format and the charset that they came in, with fields of our own in front.
// Plain lines become a table.
class RowWriter {
 public:
  struct Cell {
    std::string text;  // empty for none
    bool is_number = false;
  };

  // A name that the table has already gets a number. The other table's columns go behind, if there is one.
  RowWriter(Call& call, const formats::WholeTable& table, std::vector<std::string> names,
            const formats::WholeTable* other = nullptr);

  void write(std::span<const Cell> front, std::size_t row,
             std::optional<std::size_t> other_row = std::nullopt);
  // Writes the first of some rows, with each blank filled from the earliest other that has the cell.
  void write_merged(std::span<const Cell> front, std::span<const std::size_t> rows);
  void finish();

 private:
  void write_header();
  void write_object(std::span<const Cell> front, std::string_view object,
                    std::optional<std::size_t> other_row);
  void add_front(std::span<const Cell> front);
  void add_cells(std::span<const std::size_t> row_of_column);

  const formats::WholeTable& table_;
  const formats::WholeTable* other_;
  std::vector<std::string> names_;
  formats::Framing framing_;
  formats::TableWriter cells_;
  formats::ByteSink out_;
  std::string object_;
  bool has_rows_ = false;
};

}  // namespace nearjoin::engine::matching
