#include "formats/id_rows.h"
#include "formats/input.h"
#include "formats/row/faults.h"

namespace nearjoin::formats {
namespace {

Pick pick_id(RawRow& row, bool /*is_first*/) {
  if (row.problem.empty()) check_id(row.value, row.problem);
  if (row.problem.empty() && row.value.text.empty()) row.problem = "the id is missing or empty";
  return Pick::ids;
}

}  // namespace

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
