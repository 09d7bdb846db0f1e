#include "formats/id_rows.h"

#include "formats/bytes/window.h"
#include "formats/input.h"
#include "formats/row/faults.h"

namespace nearjoin::formats {
namespace {

// Each batch of deletes regroups what it touches, so those are large.
constexpr std::size_t kBatchIds = 1 << 17;
constexpr std::size_t kBatchLinks = 16384;
constexpr std::size_t kBatchBytes = 2 << 20;

// An id may start with a brace, as a GUID does; a JSON object goes on with a quoted name.
bool starts_with_braced_id(const ReadAt& bytes) {
  Window window(bytes);
  if (!window.skip_spaces() || !window.pending().starts_with('{')) return false;
  window.consume(1, 0);
  return !window.skip_spaces() || !window.pending().starts_with('"');
}

struct Findings {
  Faults faults;
  bool any_comment = false;
};

Findings check_rows(const ReadAt& bytes, const Layout& layout, IdRow shape) {
  Findings findings;
  Faults doubtful;
  bool is_first = true;
  RawRow row;
  for (const auto splitter = make_splitter(bytes, layout); splitter->next(row);) {
    if (splitter->misnumbered()) {
      Layout by_position = layout;
      by_position.row_a_line = false;
      return check_rows(bytes, by_position, shape);
    }
    const Pick picked = shape.pick(row, is_first);
    is_first &= picked != Pick::ids;
    findings.any_comment |= picked != Pick::ids;
    if (picked == Pick::comment_if_ids_follow) doubtful.add(row);
    if (picked == Pick::ids && !row.problem.empty()) findings.faults.add(row);
  }
  if (is_first) findings.faults = std::move(doubtful);
  return findings;
}

Pick pick_id(RawRow& row, bool /*is_first*/) {
  if (row.problem.empty()) check_id(row.value, row.problem);
  if (row.problem.empty() && row.value.text.empty()) row.problem = "the id is missing or empty";
  return Pick::ids;
}

}  // namespace

Format format_of_ids(const ReadAt& bytes, const InputOptions& options, Format of_text) {
  if (options.format) return *options.format;
  if (options.header) return Format::csv;
  return starts_as_json(bytes) && !starts_with_braced_id(bytes) ? Format::json : of_text;
}

void read_id_rows(const ReadAt& bytes, const InputOptions& options, const Layout& layout, IdRow shape,
                  const std::function<void(const Strings&)>& visit) {
  const bool may_be_flattened = options.form_encoded && !is_json(layout.format) && lacks_line_ends(bytes);
  // Links that were run together have too many fields, but ids make just another id.
  if (may_be_flattened && (layout.header || !shape.has_two)) refuse_flattened({});
  const auto [faults, any_comment] = check_rows(bytes, layout, shape);
  // Without line ends, a comment would swallow all that follows it.
  if (may_be_flattened && (faults.count > 0 || any_comment)) refuse_flattened(faults);
  if (faults.count > 0) faults.refuse();

  Strings ids;
  bool is_first = true;
  RawRow row;
  for (const auto splitter = make_splitter(bytes, layout); splitter->next(row);) {
    if (shape.pick(row, is_first) != Pick::ids) continue;
    is_first = false;
    if (shape.has_two) ids.push_back(row.id.text);
    ids.push_back(row.value.text);
    if (ids.size() < (shape.has_two ? 2 * kBatchLinks : kBatchIds) && ids.bytes() < kBatchBytes) continue;
    visit(ids);
    ids.clear();
  }
  if (!ids.empty()) visit(ids);
}

void read_ids(const ReadAt& bytes, const InputOptions& options,
              const std::function<void(const Strings&)>& visit) {
  // Each id takes the place of a row's value.
  const std::string field = options.id_field.value_or("id");
  Layout layout{.id_field = field,
                .value_field = field,
                .value_parameter = "id_field",
                .if_no_field = R"(; send a list of ids as a bare array, such as ["a", "b"])",
                .screens_cells = false,
                .ids_follow_values = false};
  set_format(layout, bytes, format_of_ids(bytes, options, options.id_field ? Format::csv : Format::lines),
             options);
  read_id_rows(bytes, options, layout, {.pick = pick_id}, visit);
}

}  // namespace nearjoin::formats
