#include "index/rows/splitter.h"

#include "index/rows/window.h"

namespace nearjoin {
namespace {

Format detect_format(const ReadAt& bytes, const InputOptions& options) {
  Window window(bytes);
  if (!window.skip_spaces()) return Format::lines;
  if (window.pending().starts_with('{') || window.pending().starts_with('[')) return Format::json;
  if (options.value_field) {
    throw Error(
        ErrorCode::bad_request,
        "value_field names a JSON field, but the rows are not JSON; leave it out to send a value a line");
  }
  return Format::lines;
}

}  // namespace

Layout layout_of(const ReadAt& bytes, const InputOptions& options) {
  Layout layout;
  layout.format = options.format ? *options.format : detect_format(bytes, options);
  if (options.id_field) layout.id_field = *options.id_field;
  if (options.value_field) layout.value_field = *options.value_field;
  layout.id_field_required = options.id_field.has_value();
  return layout;
}

std::unique_ptr<Splitter> split(const ReadAt& bytes, const Layout& layout) {
  return layout.format == Format::lines ? split_lines(bytes, layout) : split_json(bytes, layout);
}

}  // namespace nearjoin
