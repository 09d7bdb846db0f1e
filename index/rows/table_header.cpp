#include "index/rows/table_header.h"

#include <fmt/format.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <array>
#include <map>

#include "index/rows/cell_reader.h"
#include "index/rows/faults.h"
#include "index/rows/splitter.h"
#include "index/text/basics.h"

namespace nearjoin {
namespace {

constexpr std::uint64_t kLastHeaderLine = 1000;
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

// Under a wrong delimiter, a blank row seems to hold text.
bool is_blank_row(std::string_view source) {
  return trimmed(source).find_first_not_of(",;\t|\" ") == std::string_view::npos;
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
    const bool is_one = layout.joined_fields.empty() || !named(layout.value_field).empty();
    return is_one ? std::vector{layout.value_field} : layout.joined_fields;
  }

  // The first column that the layout needs and the row lacks, and the parameter that names it.
  std::optional<std::pair<std::string, std::string_view>> missing(const Layout& layout) const {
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
  std::array<char, kByteOrderMark.size()> start{};
  if (std::string_view(start.data(), bytes(0, start)) == kByteOrderMark) opening.text = kByteOrderMark;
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

// Looks through the first rows under each delimiter in turn.
class Search {
 public:
  Search(const ReadAt& bytes, const Layout& layout)
      : bytes_(bytes), layout_(layout), opening_(opening_of(bytes)) {}

  std::optional<TableHeader> run() {
    for (const char delimiter : opening_.delimiters) look_under(delimiter);
    if (not_text_line_ <= (found_ ? found_->line : kLastHeaderLine)) refuse_line(not_text_line_, kNotUtf8);
    if (!found_ && !shapes_.empty()) refuse_missing();
    if (!found_ && fault_) refuse_line(fault_->line, fault_->message);
    if (found_) place_columns(*found_);
    return std::move(found_);
  }

 private:
  // The rows that have one number of cells under one delimiter.
  struct Shape {
    std::size_t rows = 0;
    std::uint64_t line = 0;
    std::string listed;  // the cells of the first that could be a header
    std::pair<std::string, std::string_view> missing;
  };

  void look_under(char delimiter) {
    CellReader reader(bytes_, delimiter, opening_.first_line);
    try {
      for (const TableRow* row = reader.next(); row != nullptr; row = reader.next()) {
        if (row->line > (found_ ? found_->line : kLastHeaderLine) || consider(*row, delimiter)) break;
      }
    } catch (const Error& error) {
      // Under a wrong delimiter, quotes may seem to stay open.
      if (error.rows().empty()) throw;
      note_fault(error.rows().front());
    }
  }

  // True if it is the header under this delimiter.
  bool consider(const TableRow& row, char delimiter) {
    if (row.problem == kNotUtf8) not_text_line_ = std::min(not_text_line_, row.line);
    if (!row.problem.empty()) {
      note_fault({row.line, row.problem});
      return false;
    }
    if (const auto missing = Columns(row.cells).missing(layout_)) {
      if (!is_blank_row(row.source)) note_shape(row, delimiter, *missing);
      return false;
    }
    if (!found_ || row.line < found_->line || row.cells.size() > found_->names.size()) {
      const bool undivided = row.cells.size() == 1 && opening_.delimiters.size() > 1;
      found_ = {.delimiter = undivided ? kNoDelimiter : delimiter,
                .line = row.line,
                .names = row.cells,
                .source = opening_.text + std::string(row.source)};
    }
    return true;
  }

  void note_fault(const RowError& fault) {
    if (!fault_ || fault.line < fault_->line) fault_ = fault;
  }

  void note_shape(const TableRow& row, char delimiter,
                  const std::pair<std::string, std::string_view>& missing) {
    constexpr std::size_t kMaxListed = 100;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < row.cells.size() && names.size() < kMaxListed; ++i) {
      if (!row.cells[i].empty()) names.push_back(excerpt(row.cells[i]));
    }
    if (row.cells.size() > 2 && names.size() < 2) return;  // a title, padded to the table's width
    Shape& shape = shapes_[{row.cells.size(), delimiter}];
    if (shape.rows++ == 0) shape = {1, row.line, fmt::format("{}", fmt::join(names, ", ")), missing};
  }

  // The likeliest header is the first row of the commonest shape. Any wrong delimiter gives rows of one cell,
  // so those count for half.
  [[noreturn]] void refuse_missing() const {
    const auto weight = [](const auto& entry) {
      const std::size_t cells = entry.first.first;
      return std::pair(entry.second.rows * std::min<std::size_t>(cells, 2), cells);
    };
    const auto& [cells_and_delimiter, shape] = *std::ranges::max_element(shapes_, {}, weight);
    // A header that a quote has broken is no part of any shape, or else passes for one cell.
    const bool blame_fault = fault_ && (fault_->line < shape.line ||
                                        (fault_->line == shape.line && cells_and_delimiter.first == 1));
    std::string message =
        fmt::format("the header has no column {}; {} one of the columns found: [{}]",
                    excerpt(shape.missing.first), remedy_by(shape.missing.second), shape.listed);
    if (blame_fault) message += fmt::format("; or mend line {}: {}", fault_->line, fault_->message);
    if (lacks_line_ends(bytes_)) message += fmt::format("; {}", kNewlinesLost);
    refuse_line(shape.line, message);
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
  std::optional<TableHeader> found_;
  std::map<std::pair<std::size_t, char>, Shape> shapes_;
  std::optional<RowError> fault_;  // the first
  std::uint64_t not_text_line_ = UINT64_MAX;
};

}  // namespace

std::optional<TableHeader> find_header(const ReadAt& bytes, const Layout& layout) {
  return Search(bytes, layout).run();
}

}  // namespace nearjoin
