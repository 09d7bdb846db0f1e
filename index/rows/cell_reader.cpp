#include "index/rows/cell_reader.h"

#include <fmt/format.h>

#include <new>

#include "index/rows/faults.h"
#include "index/text/basics.h"

namespace nearjoin {
namespace {

constexpr std::size_t kMaxCells = 65536;
constexpr unsigned char kNoQuote = 0xFF;
constexpr std::string_view kQuoting = "put the whole cell in quotes, and write a quote within it twice";

}  // namespace

CellReader::CellReader(const ReadAt& bytes, char delimiter, std::uint64_t first_line) : window_(bytes) {
  while (window_.line() < first_line) window_.consume_line(window_.peek_line());
  csv_init(&parser_, CSV_STRICT);
  csv_set_delim(&parser_, delimiter);
  csv_set_blk_size(&parser_, std::size_t{16} << 10);
}

CellReader::~CellReader() { csv_free(&parser_); }

const TableRow* CellReader::next() {
  while (read_row()) {
    if (row_.cells.bytes() > 0 || !row_.problem.empty()) return &row_;
  }
  return nullptr;
}

bool CellReader::read_row() {
  restart();
  row_.problem.clear();
  row_.line = cell_line_ = window_.line();
  source_.clear();
  bool ascii = true;
  while (!row_ended_) {
    line_ = window_.line();
    const Window::Line line = window_.peek_line();
    const bool is_first = line_ == row_.line;
    if (is_first && line.text.empty()) return false;
    window_.consume_line(line);
    if (is_first && line.too_long) {
      row_.source = {};
      row_.problem = kRowTooLong;
      return true;
    }
    const std::string_view text = is_first ? without_mark(line.text) : line.text;
    if (is_first && trimmed(text).empty()) return true;
    ascii &= line.ascii;
    if (line.text.empty() || line.too_long || source_.size() + line.text.size() > kMaxRowBytes + 2) {
      refuse_line(cell_line_, fmt::format("a quote opens a cell and is not closed{}; {}",
                                          line.text.empty() ? "" : " within 16 MiB", kQuoting));
    }
    if (!feed_line(text)) {
      if (!is_first) {
        refuse_line(
            cell_line_,
            fmt::format("a quote opens a cell and is not closed where the cell ends, for text follows "
                        "the next quote, on line {}; {}",
                        line_, kQuoting));
      }
      read_misquoted(text);
    }
    if (!is_first || !row_ended_) source_ += line.text;
    row_.source = is_first ? line.text : source_;
  }
  if (row_.cells.size() > kMaxCells) row_.problem = fmt::format("the row has more than {} cells", kMaxCells);
  if (!ascii && !is_utf8(row_.source)) row_.problem = kNotUtf8;
  return true;
}

// False if text follows a closing quote.
bool CellReader::feed(std::string_view text) {
  const auto end_cell = [](void* cell, std::size_t size, void* self) {
    CellReader& reader = *static_cast<CellReader*>(self);
    reader.cell_line_ = reader.line_;
    if (reader.row_.cells.size() <= kMaxCells)
      reader.row_.cells.push_back(fully_trimmed({static_cast<const char*>(cell), size}));
  };
  const auto end_row = [](int, void* self) { static_cast<CellReader*>(self)->row_ended_ = true; };
  while (true) {
    text.remove_prefix(csv_parse(&parser_, text.data(), text.size(), end_cell, end_row, this));
    if (text.empty()) return true;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) return false;
    // A quote amid an unquoted cell, as in 5" disk, is text.
    csv_set_opts(&parser_, 0);
    text.remove_prefix(csv_parse(&parser_, text.data(), 1, end_cell, end_row, this));
    csv_set_opts(&parser_, CSV_STRICT);
  }
}

bool CellReader::feed_line(std::string_view text) {
  return feed(text) && (is_line_end(text.back()) || feed("\n"));
}

void CellReader::restart() {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  row_.cells.clear();
  row_ended_ = false;
}

// Many writers of tab-separated text quote nothing, so there a cell may just start with a quotation.
void CellReader::read_misquoted(std::string_view text) {
  const std::size_t column = row_.cells.size() + 1;
  restart();
  if (csv_get_delim(&parser_) == '\t') {
    csv_set_quote(&parser_, kNoQuote);
    feed_line(text);
    csv_set_quote(&parser_, '"');
  } else {
    row_.problem =
        fmt::format("the quote that opens cell {} is not closed where the cell ends; {}", column, kQuoting);
  }
  row_ended_ = true;
}

}  // namespace nearjoin
