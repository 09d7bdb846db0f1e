#include "index/rows/faults.h"
#include "index/rows/input.h"
#include "index/rows/splitter.h"
#include "index/rows/window.h"

namespace nearjoin {
namespace {

constexpr std::size_t kBatchIds = 16384;

// An id may start with a brace, as a GUID does; a JSON object goes on with a quoted name.
bool starts_with_braced_id(const ReadAt& bytes) {
  Window window(bytes);
  if (!window.skip_spaces() || !window.pending().starts_with('{')) return false;
  window.consume(1, 0);
  return !window.skip_spaces() || !window.pending().starts_with('"');
}

// Each id takes the place of a row's value.
Layout layout_of_ids(const ReadAt& bytes, const InputOptions& options) {
  const std::string field = options.id_field.value_or("id");
  Layout layout{.id_field = field,
                .value_field = field,
                .value_parameter = "id_field",
                .if_no_value_field = R"(; send a list of ids as a bare array, such as ["a", "b"])",
                .ids_follow_values = false};
  Format format = options.id_field ? Format::csv : Format::lines;
  if (starts_as_json(bytes) && !starts_with_braced_id(bytes)) format = Format::json;
  set_format(layout, bytes, options.format.value_or(format));
  return layout;
}

Faults find_faults(const ReadAt& bytes, const Layout& layout) {
  Faults faults;
  RawRow row;
  for (const auto splitter = split(bytes, layout); splitter->next(row);) {
    if (splitter->misnumbered()) {
      Layout by_position = layout;
      by_position.row_a_line = false;
      return find_faults(bytes, by_position);
    }
    if (row.problem.empty()) check_id(row.value, row.problem);
    if (row.problem.empty() && row.value.text.empty()) row.problem = "the id is missing or empty";
    if (!row.problem.empty()) faults.add(row);
  }
  return faults;
}

}  // namespace

void read_ids(const ReadAt& bytes, const InputOptions& options,
              const std::function<void(const Strings&)>& visit) {
  const Layout layout = layout_of_ids(bytes, options);
  if (options.form_encoded && layout.header && lacks_line_ends(bytes)) refuse_flattened({});
  if (const Faults faults = find_faults(bytes, layout); faults.count > 0) {
    if (options.form_encoded && layout.format == Format::lines && lacks_line_ends(bytes))
      refuse_flattened(faults);
    faults.refuse();
  }
  Strings ids;
  RawRow row;
  for (const auto splitter = split(bytes, layout); splitter->next(row);) {
    ids.push_back(row.value.text);
    if (ids.size() < kBatchIds) continue;
    visit(ids);
    ids.clear();
  }
  if (!ids.empty()) visit(ids);
}

}  // namespace nearjoin
