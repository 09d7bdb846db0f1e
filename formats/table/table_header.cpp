// Finds a table's delimiter and header. The first rows are outlined under each delimiter. A row may be the
// header if it is the first, or if all above it are titles and it does not look like data itself. Of those
// rows, the fullest that has the wanted columns is taken. If there is none, nothing is guessed.

#include "formats/table/table_header.h"

#include <fmt/format.h>
#include <unicode/normalizer2.h>

#include <algorithm>

#include "base/text.h"
#include "formats/row/faults.h"
#include "formats/table/table_outline.h"

namespace nearjoin::formats {
namespace {

constexpr std::size_t kMaxNameBytes = 4096;

std::string folded(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  std::string out;
  icu::StringByteSink<std::string> sink(&out);
  if (const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(status))
    folder->normalizeUTF8(0, name.substr(0, kMaxNameBytes), sink, nullptr, status);
  if (U_FAILURE(status) != 0) throw Error(ErrorCode::internal, u_errorName(status));
  return out;
}

// A row's cells, taken for the names of columns.
class Columns {
 public:
  explicit Columns(const Strings& names) : names_(names) {
    for (const std::string_view name : names.views()) folded_.push_back(folded(name));
  }

  // Those of this very name, or else of this name in another letter case.
  std::vector<std::size_t> named(std::string_view name) const {
    const std::string folded_name = folded(name);
    std::vector<std::size_t> exact;
    std::vector<std::size_t> alike;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (names_[i] == name) exact.push_back(i);
      if (folded_[i] == folded_name) alike.push_back(i);
    }
    return exact.empty() ? alike : exact;
  }

  // A column may have a comma in its name.
  std::vector<std::string> value_fields(const Layout& layout) const {
    if (!layout.object_fields.empty() && !layout.cells_hold_objects) return layout.object_fields;
    const bool is_one = layout.joined_fields.empty() || !named(layout.value_field).empty();
    return is_one ? std::vector{layout.value_field} : layout.joined_fields;
  }

  // The first column that the layout needs and the row lacks, and the parameter that names it.
  std::optional<std::pair<std::string, std::string_view>> missing(const Layout& layout) const {
    if (!layout.names_fields) return std::nullopt;
    bool needs_id = layout.id_field_required;
    for (const std::string& field : value_fields(layout)) {
      if (!named(field).empty()) continue;
      if (layout.value_field_required) return {{field, layout.value_parameter}};
      needs_id = true;
    }
    if (needs_id && named(layout.id_field).empty()) return {{layout.id_field, layout.id_parameter}};
    return std::nullopt;
  }

 private:
  const Strings& names_;
  std::vector<std::string> folded_;
};

// Where the rows start, and what may divide their cells.
struct Opening {
  std::string text;
  std::string delimiters = ",;\t|";
  std::uint64_t first_line = 1;
};

Opening opening_of(const ReadAt& bytes) {
  Opening opening;
  if (starts_with_mark(bytes)) opening.text = kByteOrderMark;
  Window window(bytes);
  const std::string_view line = window.peek_line().text;
  const std::string_view hint = line.substr(line.starts_with('"') ? 1 : 0);
  constexpr std::string_view kHint = "sep=";
  if (hint.size() > kHint.size() && folded(hint.substr(0, kHint.size())) == kHint) {
    const char delimiter = hint[kHint.size()];
    const std::string_view rest = trimmed(hint.substr(kHint.size() + 1));
    if (delimiter != '"' && !is_line_end(delimiter) && is_utf8(line) &&
        rest.find_first_not_of(std::string{delimiter, '"'}) == std::string_view::npos) {
      return {opening.text.append(line), {delimiter}, 2};
    }
  }
  return opening;
}

Strings numbered_columns(std::size_t count) {
  Strings names;
  for (std::size_t number = 1; number <= count; ++number) names.push_back(std::to_string(number));
  return names;
}

std::string listed(const Strings& names) {
  constexpr std::size_t kMaxListed = 100;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < names.size() && shown.size() < kMaxListed; ++i) {
    if (!names[i].empty()) shown.push_back(excerpt(names[i]));
  }
  return fmt::format("[{}]", fmt::join(shown, ", "));
}

// Outlines the first rows under each delimiter, and picks the delimiter and the header together.
class Search {
 public:
  Search(const ReadAt& bytes, const Layout& layout)
      : bytes_(bytes), layout_(layout), opening_(opening_of(bytes)) {
    const std::uint64_t first_line = std::max(opening_.first_line, layout.header_line.value_or(0));
    const auto has_columns = [&](const Strings& cells) { return !Columns(cells).missing(layout); };
    for (const char delimiter : opening_.delimiters)
      outlines_.emplace_back(bytes, Dialect{delimiter, layout.escape}, first_line, has_columns);
  }

  std::optional<TableHeader> run() const {
    const TableOutline& likeliest = likeliest_outline();
    if (layout_.header_line > kNoHeader) require_row_on(*layout_.header_line, likeliest);
    if (likeliest.rows.empty()) {
      if (likeliest.fault) refuse_line(likeliest.fault->line, likeliest.fault->message);
      return std::nullopt;
    }
    const Place fallback{&likeliest, layout_.header_line ? 0 : likeliest.likeliest_header()};
    const bool goes_by_names = layout_.names_fields && layout_.header_line != kNoHeader;
    const std::optional<Place> found = goes_by_names ? by_names() : fallback;
    const std::uint64_t not_text =
        std::ranges::min(outlines_, {}, &TableOutline::not_text_line).not_text_line;
    if (layout_.header_line != kNoHeader && not_text <= found.value_or(fallback).line())
      refuse_line(not_text, kNotUtf8);

    TableHeader header = header_at(found.value_or(fallback));
    if (!found || Columns(header.names).missing(layout_)) refuse(header, likeliest);
    if (goes_by_names) refuse_rival_above(*found);
    if (layout_.names_fields) place_columns(header);
    return header;
  }

  bool looks_like_a_table() const {
    const TableOutline& outline = likeliest_outline();
    if (outline.width < 2) return false;
    const std::size_t rows = outline.rows.size() - outline.likeliest_header();
    return rows > 1 && 5 * outline.rows_of_width >= 4 * rows;
  }

 private:
  struct Place {
    const TableOutline* outline;
    std::size_t row;

    const TableOutline::Row& shape() const { return outline->rows[row]; }
    std::uint64_t line() const { return shape().line; }
  };

  // Of equally likely delimiters the last is taken, since a comma is the likeliest to be a part of the text.
  const TableOutline& likeliest_outline() const {
    return *std::ranges::max_element(
        outlines_.rbegin(), outlines_.rend(), {}, [](const TableOutline& outline) {
          return std::tuple(outline.width > 1 && outline.divides_rows_below(0), outline.likelihood());
        });
  }

  static void require_row_on(std::uint64_t line, const TableOutline& outline) {
    if (outline.rows.empty() ? !outline.fault : outline.rows[0].line != line)
      refuse_line(line, "⟦header⟧ names this line, but no row starts on it; lines are counted from 1");
  }

  // The fullest row that has the columns and can be the header. A title may have a column's name too.
  std::optional<Place> by_names() const {
    std::optional<Place> best;
    const auto rank = [](const Place& place) { return std::pair(place.shape().filled, place.shape().cells); };
    for (const TableOutline& outline : outlines_) {
      for (std::size_t row = 0; row < outline.rows.size(); ++row) {
        const Place place{&outline, row};
        if (can_be_header(place) && (!best || rank(place) > rank(*best))) best = place;
      }
    }
    return best;
  }

  bool can_be_header(const Place& place) const {
    const auto& [outline, row] = place;
    if (!place.shape().has_columns) return false;
    if (layout_.header_line) return row == 0;
    if (row == 0)
      return place.shape().filled > 1 || std::ranges::none_of(outlines_, &TableOutline::starts_with_title);
    // Under a wrong delimiter, the rows above a data row pass for titles.
    const bool is_last_under_a_header = row + 1 == outline->rows.size() && outline->rows[0].has_columns;
    const bool another_fits = !outline->is_even() && std::ranges::any_of(outlines_, &TableOutline::is_even);
    return place.shape().may_be_header && !another_fits && !is_last_under_a_header;
  }

  // A row that names the columns and reaches as far as the header may be the real one, with unnamed columns.
  static void refuse_rival_above(const Place& header) {
    for (const TableOutline::Row& row : std::span(header.outline->rows).first(header.row)) {
      if (!row.has_columns || !row.ends_filled || row.cells < header.shape().cells) continue;
      refuse_line(
          row.line,
          fmt::format(
              "this line and line {} both name the column; set ⟦header⟧ to the one that is the header",
              header.line()));
    }
  }

  TableHeader header_at(const Place& place) const {
    TableHeader header{.delimiter = place.outline->delimiter, .line = place.line(), .source = opening_.text};
    if (layout_.header_line == kNoHeader) {
      header.names = numbered_columns(std::max(place.shape().cells, place.outline->width));
    } else {
      CellReader reader(bytes_, {header.delimiter, layout_.escape}, header.line);
      const TableRow& row = *reader.next();
      if (!row.problem.empty()) refuse_line(row.line, row.problem);
      header.names = row.cells;
      header.source += row.source;
    }
    if (header.names.size() == 1 && opening_.delimiters.size() > 1) header.delimiter = kNoDelimiter;
    return header;
  }

  // Says why the row that looks most like the header is not taken, or what it lacks.
  [[noreturn]] void refuse(const TableHeader& header, const TableOutline& outline) const {
    if (!layout_.header_line && outline.rows[0].has_columns && outline.rows[0].line < header.line) {
      refuse_line(
          outline.rows[0].line,
          fmt::format(
              "this line names the column, but looks like a title above the header {}; set ⟦header⟧ to "
              "the line that holds the header, {} or {}",
              listed(header.names), outline.rows[0].line, header.line));
    }
    const auto missing = Columns(header.names).missing(layout_);
    std::string message =
        missing ? fmt::format("the header has no column {}; {} one of the columns found: {}",
                              excerpt(missing->first), remedy_by(missing->second), listed(header.names))
                : fmt::format("it is unclear whether this row is the header: {}", listed(header.names));
    if (!layout_.header_line) message += "; or set ⟦header⟧ to the line that holds the header, or to none";
    // A header that a quote has broken is no row at all, or else passes for one cell.
    for (const TableOutline& other : outlines_) {
      if (!other.fault || other.fault->line > header.line || (&other != &outline && header.names.size() > 1))
        continue;
      message += fmt::format("; or mend line {}: {}", other.fault->line, other.fault->message);
      break;
    }
    if (lacks_line_ends(bytes_)) message += fmt::format("; {}", newlines_lost());
    refuse_line(header.line, message);
  }

  void place_columns(TableHeader& header) const {
    const Columns columns(header.names);
    const auto place_of = [&](std::string_view name) -> std::optional<std::size_t> {
      const std::vector<std::size_t> places = columns.named(name);
      if (places.size() > 1) {
        refuse_line(header.line, fmt::format("columns {} and {} are both named {}; rename one", places[0] + 1,
                                             places[1] + 1, excerpt(name)));
      }
      return places.empty() ? std::nullopt : std::optional(places[0]);
    };
    for (const std::string& field : columns.value_fields(layout_)) {
      if (const auto place = place_of(field)) header.value_columns.push_back(*place);
    }
    header.id_column = place_of(layout_.id_field);
  }

  const ReadAt& bytes_;
  const Layout& layout_;
  Opening opening_;
  std::vector<TableOutline> outlines_;
};

}  // namespace

std::optional<TableHeader> find_header(const ReadAt& bytes, const Layout& layout) {
  return Search(bytes, layout).run();
}

bool looks_like_a_table(const ReadAt& bytes, const Layout& layout) {
  return Search(bytes, layout).looks_like_a_table();
}

}  // namespace nearjoin::formats
