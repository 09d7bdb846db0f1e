// libcsv cuts the cells. It is fed a physical line at a time, so that every row knows its line and its
// source, and so that a broken quote costs no more than its own row where that can be told.

#include "formats/table/cell_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include "base/memory_claim.h"
#include "base/text.h"
#include "formats/row/faults.h"

namespace nearjoin::formats {
namespace {

constexpr std::size_t kBytesToSplitAByte = 2;  // of the room for a row of several lines

constexpr std::size_t kMaxCells = 65536;
constexpr unsigned char kNoQuote = 0xFF;
constexpr std::string_view kQuoting =
    "put the whole cell in quotes, and write a quote within it twice; or, if no cell is quoted, set "
    "⟦escape=none⟧";
constexpr std::string_view kBackslashes =
    "a backslash stands before a quote, as MySQL writes it; to read that, set ⟦escape=backslash⟧";

// libcsv knows no backslashes. So an escaped character that means something to it goes through it as a mask,
// which is a byte that UTF-8 lacks.
constexpr unsigned char kFirstMask = 0xF8;
std::array<char, 5> masked_characters(char delimiter) { return {'"', '\n', '\r', '\t', delimiter}; }

// Returns whether the line's own end is escaped, so that the cell goes on below.
bool mask_escapes(std::string_view line, char delimiter, std::string& out) {
  constexpr std::string_view kLetters = "nrt0";
  constexpr std::array kMeanings{'\n', '\r', '\t', '\0'};
  const auto masked = masked_characters(delimiter);
  bool goes_on = false;
  out.clear();
  for (std::size_t at = 0; at < line.size(); ++at) {
    // \N is MySQL's NULL, and is left for `missing`.
    if (line[at] != '\\' || at + 1 == line.size() || line[at + 1] == 'N') {
      out += line[at];
      continue;
    }
    char c = line[++at];
    goes_on = is_line_end(c) && at + 1 == line.size();
    if (const std::size_t letter = kLetters.find(c); letter != std::string_view::npos) c = kMeanings[letter];
    const auto* const found = std::ranges::find(masked, c);
    out += found == masked.end() ? c : static_cast<char>(kFirstMask + (found - masked.begin()));
  }
  return goes_on;
}

}  // namespace

CellReader::CellReader(const ReadAt& bytes, Dialect dialect, std::uint64_t first_line)
    : window_(bytes), dialect_(dialect) {
  while (window_.line() < first_line && !window_.peek_line().text.empty())
    window_.consume_line(window_.peek_line());
  csv_init(&parser_, CSV_STRICT);
  csv_set_delim(&parser_, dialect.delimiter);
  if (dialect.escape == Escape::none) csv_set_quote(&parser_, kNoQuote);
  csv_set_blk_size(&parser_, std::size_t{16} << 10);
}

CellReader::~CellReader() { csv_free(&parser_); }

const TableRow* CellReader::next() {
  while (read_row()) {
    if (row_.cells.bytes() > 0 || !row_.problem.empty()) return &row_;
  }
  return nullptr;
}

std::string_view CellReader::backslash_advice(std::string_view text) const {
  return !dialect_.escape && text.find("\\\"") != std::string_view::npos ? kBackslashes : "";
}

void CellReader::refuse_open_quote(std::string_view how, std::string_view last_line) const {
  const std::string_view advice = backslash_advice(source_ + std::string(last_line));
  refuse_line(cell_line_, fmt::format("a quote opens a cell and is not closed{}; {}", how,
                                      advice.empty() ? kQuoting : advice));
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
      refuse_open_quote(line.text.empty() ? "" : " within 16 MiB", {});
    }
    if (!is_first) claim_memory(kBytesToSplitAByte * std::bit_ceil(source_.size() + line.text.size()));
    if (!feed_line(text)) {
      if (!is_first) {
        refuse_open_quote(
            fmt::format(" where the cell ends, for text follows the next quote, on line {}", line_), text);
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

// Returns false if text follows a closing quote.
bool CellReader::feed(std::string_view text) {
  const auto end_cell = [](void* cell, std::size_t size, void* self) {
    static_cast<CellReader*>(self)->add_cell({static_cast<const char*>(cell), size});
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
  if (dialect_.escape == Escape::backslash) {
    if (mask_escapes(text, dialect_.delimiter, masked_)) return feed(masked_);
    text = masked_;
  }
  return feed(text) && (is_line_end(text.back()) || feed("\n"));
}

void CellReader::add_cell(std::string_view cell) {
  cell_line_ = line_;
  if (row_.cells.size() > kMaxCells) return;
  std::string unmasked;
  if (dialect_.escape == Escape::backslash) {
    const auto masked = masked_characters(dialect_.delimiter);
    for (const char c : cell) {
      const unsigned mask = static_cast<unsigned char>(c) - unsigned{kFirstMask};
      unmasked += mask < masked.size() ? masked[mask] : c;
    }
    cell = unmasked;
  }
  row_.cells.push_back(dialect_.trims ? fully_trimmed(cell) : cell);
}

void CellReader::restart() {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  row_.cells.clear();
  row_ended_ = false;
}

// Many writers of tab-separated text quote nothing, so there a cell may just start with a quotation.
void CellReader::read_misquoted(std::string_view text) {
  const std::size_t column = row_.cells.size() + 1;
  const std::string_view advice =
      backslash_advice({reinterpret_cast<const char*>(parser_.entry_buf), parser_.entry_pos});
  restart();
  if (dialect_.delimiter == '\t' && !dialect_.escape && advice.empty()) {
    csv_set_quote(&parser_, kNoQuote);
    feed_line(text);
    csv_set_quote(&parser_, '"');
  } else {
    row_.problem = fmt::format("the quote that opens cell {} is not closed where the cell ends; {}", column,
                               advice.empty() ? kQuoting : advice);
  }
  row_ended_ = true;
}

}  // namespace nearjoin::formats
