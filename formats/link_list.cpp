#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "formats/id_rows.h"
#include "formats/input.h"
#include "formats/row/faults.h"

namespace nearjoin::formats {
namespace {

constexpr std::string_view kIfTable = "for a table, start with the header a,b and set ⟦format=csv⟧";

void check_end(const RawValue& end, std::string_view field, std::string& problem) {
  if (problem.empty()) check_id(end, problem);
  if (problem.empty() && end.text.empty())
    problem = fmt::format("the id {} is missing or empty; a link needs both a and b", field);
}

Pick pick_from_fields(RawRow& row, bool /*is_first*/) {
  check_end(row.id, "a", row.problem);
  check_end(row.value, "b", row.problem);
  return Pick::ids;
}

// Puts the line's first two fields into the row, and returns how many it has.
std::size_t cut_line(std::string_view line, bool at_tabs, RawRow& row) {
  std::size_t fields = 0;
  while (!line.empty()) {
    const std::size_t size =
        std::ranges::find_if(line, [&](char c) { return at_tabs ? c == '\t' : is_space(c); }) - line.begin();
    const std::string_view field = fully_trimmed(line.substr(0, size));
    line.remove_prefix(std::min(size + 1, line.size()));
    if (!field.empty() && ++fields <= 2) (fields == 1 ? row.id : row.value).text = field;
  }
  return fields;
}

constexpr bool is_comment_mark(char c) { return c == '#' || c == '%'; }

// An id may start with a comment's mark, as a hashtag does, but no space follows the mark then.
bool is_plainly_a_comment(std::string_view line, bool is_first) {
  const std::size_t text = line.find_first_not_of("#%");
  if (text == 0) return false;
  if (text == std::string_view::npos || line[text] == ' ') return true;
  const std::string lower = ascii_lower(line.substr(text));
  const auto names_ends = [&](const char* from, const char* to) {
    return lower.starts_with(from) && lower.find(to) != std::string::npos;
  };
  return is_first &&
         (names_ends("from", "\tto") || names_ends("source", "\ttarget") || names_ends("src", "\tdst"));
}

Pick pick_from_line(RawRow& row, bool is_first) {
  if (!row.problem.empty() && row.problem != kNotUtf8) return Pick::ids;
  const std::string_view line = row.value.text;
  if (is_plainly_a_comment(line, is_first)) return Pick::comment;
  if (!row.problem.empty()) return Pick::ids;

  const bool at_tabs = row.source.find('\t') != std::string_view::npos;
  const std::size_t fields = cut_line(line, at_tabs, row);
  const bool has_commas = line.find_first_of(",;|") != std::string_view::npos;
  if (fields == 1) {
    row.problem = fmt::format("a link is two ids, but the line {} has one; {}", excerpt(line),
                              has_commas ? kIfTable
                              : at_tabs  ? "put the tab between the two"
                                         : "put a space or a tab between the two");
  } else if (fields > 2) {
    row.problem = fmt::format(
        "a link is two ids, but the line {} has {} fields; {}", excerpt(line), fields,
        has_commas && !at_tabs
            ? kIfTable
            : "leave out further columns, such as weights, and put a tab between ids that hold spaces");
  } else if (!at_tabs && row.id.text.ends_with(',')) {
    row.problem = fmt::format("a comma divides the line {}; {}; if it is part of the id, put a tab after it",
                              excerpt(line), kIfTable);
  }
  if (!is_comment_mark(line[0])) return pick_from_fields(row, is_first);

  if (is_first && fields == 2 && !at_tabs && row.value.text[0] != line[0])
    row.problem = fmt::format("the line {} may be a link or a comment; for a link, put a tab between the ids",
                              excerpt(line));
  if (row.problem.empty()) return pick_from_fields(row, is_first);
  row.problem += fmt::format("; for a comment, put a space after the {}", line[0]);
  return is_first && fields != 2 ? Pick::comment_if_ids_follow : Pick::ids;
}

}  // namespace

void read_links(const ReadAt& bytes, const InputOptions& options,
                const std::function<void(const Strings& ends)>& visit) {
  // The ends take the places of a row's id and value. Records may well be named a and b.
  Layout layout{.id_field = "a",
                .value_field = "b",
                .id_parameter = {},
                .value_parameter = {},
                .if_no_field = R"(; a link is an object such as {"a": "x", "b": "y"})",
                .screens_cells = false,
                .id_field_required = true,
                .header_may_repeat = false,
                .ids_follow_values = false};
  set_format(layout, bytes, format_of_ids(bytes, options, Format::lines), options);
  const auto pick = layout.format == Format::lines ? pick_from_line : pick_from_fields;
  read_id_rows(bytes, options, layout, {.pick = pick, .has_two = true}, visit);
}

}  // namespace nearjoin::formats
