#include "formats/layouts.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/bytes/charsets.h"
#include "formats/bytes/window.h"
#include "formats/json/json_splitter.h"
#include "formats/row/export_guard.h"
#include "formats/table/cell_reader.h"
#include "formats/table/table_header.h"

namespace nearjoin::formats {
namespace {

class BlankTable final : public Splitter {
 public:
  bool next(RawRow& /*row*/) override { return false; }
  Framing framing() const override { return {.content_type = "text/csv; charset=utf-8"}; }
};

std::vector<std::string> listed_fields(std::string_view list) {
  std::vector<std::string> fields;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find(',', begin), list.size());
    fields.emplace_back(trimmed(list.substr(begin, end - begin)));
    begin = end + 1;
  }
  return fields;
}

// The path of a field's reading. In an export, `read_as` mirrors `value`.
std::string read_as_of(std::string_view field) {
  constexpr std::string_view kWrapper = "value.";
  if (field == "value") return "read_as";
  return fmt::format("read_as.{}", field.substr(field.starts_with(kWrapper) ? kWrapper.size() : 0));
}

bool starts_as_export(const ReadAt& bytes) {
  Window window(bytes);
  std::string header(trimmed(window.peek_line().text));
  std::erase(header, '"');
  return is_header_of_records(header);
}

bool is_export_of_objects(const ReadAt& bytes, const InputOptions& options) {
  if (!starts_as_export(bytes)) return false;
  CellReader reader(bytes, {.escape = options.escape}, /*first_line=*/2);
  const TableRow* first = reader.next();
  return first == nullptr || (first->cells.size() > 1 && first->cells[1].starts_with('{'));
}

// Plain lines have no fields, so a text that is not JSON is a table.
Layout layout_of_objects(const ReadAt& bytes, const InputOptions& options, const ValueFormat& values) {
  if (options.value_field) refuse("a rule names its own fields, so leave out ⟦value_field⟧");
  Format format = options.format.value_or(Format::lines);
  if (format == Format::lines) format = !options.header && starts_as_json(bytes) ? Format::json : Format::csv;
  Layout layout{.id_field = options.id_field.value_or("id"),
                .object_fields = values.fields,
                .read_as_field = values.has_conventions ? "read_as" : "",
                .value_parameter = "rule",
                .missing = options.missing,
                .id_field_required = options.id_field.has_value(),
                .cells_hold_objects = is_table(format) && is_export_of_objects(bytes, options),
                .may_omit_fields = !options.one_shot};
  set_format(layout, bytes, format, options);
  layout.is_keyed = is_json(format) && options.one_shot && is_keyed_object(bytes, layout, std::nullopt);
  return layout;
}

}  // namespace

bool starts_as_json(const ReadAt& bytes) {
  Window window(bytes);
  return window.skip_spaces() && (window.pending().starts_with('{') || window.pending().starts_with('['));
}

void set_format(Layout& layout, const ReadAt& bytes, Format format, const InputOptions& options) {
  if (!is_table(format) && (options.header || options.escape)) {
    refuse(fmt::format("⟦{}⟧ is for tables, but the rows are read as {}; leave it out, or set ⟦format=csv⟧",
                       options.header ? "header" : "escape", kFormatNames[static_cast<std::size_t>(format)]));
  }
  layout.format = format;
  layout.header_line = options.header;
  layout.escape = options.escape;
  if (options.header == kNoHeader) layout.header_may_repeat = false;
  if (is_table(format)) layout.header = find_header(bytes, layout);
}

Layout layout_of(const ReadAt& bytes, const InputOptions& options, const ValueFormat& format) {
  const ValueKind values = format.kind;
  if (values == ValueKind::object) return layout_of_objects(bytes, options, format);
  Layout layout;
  if (options.id_field) layout.id_field = *options.id_field;
  if (options.value_field) layout.value_field = *options.value_field;
  if (layout.value_field.find(',') != std::string::npos)
    layout.joined_fields = listed_fields(layout.value_field);
  layout.id_field_required = options.id_field.has_value();
  layout.ids_follow_values = values == ValueKind::hash;
  layout.takes_arrays = format.takes_arrays();
  if (format.has_conventions)
    layout.read_as_field =
        read_as_of(layout.joined_fields.empty() ? layout.value_field : layout.joined_fields[0]);
  layout.value_field_required = values != ValueKind::anything || options.value_field;
  const bool names_a_column = options.value_field || (values == ValueKind::anything && options.id_field);
  layout.missing = options.missing;
  if (values == ValueKind::anything && !options.missing) layout.missing.emplace();
  const Format of_text =
      names_a_column || options.header || starts_as_export(bytes) ? Format::csv : Format::lines;
  set_format(layout, bytes,
             options.format.value_or(!options.header && starts_as_json(bytes) ? Format::json : of_text),
             options);
  // One text that is stored may well be a row with a misnamed field, but one row alone is never joined.
  const bool may_be_keyed = values == ValueKind::hash || options.one_shot || options.value_field;
  layout.is_keyed =
      is_json(layout.format) && may_be_keyed &&
      is_keyed_object(
          bytes, layout,
          values == ValueKind::hash ? std::optional(options.encoding.value_or(Encoding::hex)) : std::nullopt);
  // Any line passes for a text, so a table's rows would quietly become values.
  if (!options.format && layout.format == Format::lines && options.id_field && values != ValueKind::hash) {
    refuse(
        "⟦id_field⟧ is given, but the input would be read as plain lines, which have no fields; for a "
        "table, give ⟦value_field⟧ too");
  }
  return layout;
}

// Text in UTF-16 or UTF-32 cannot be read without the mark that it came with.
Framing in_charset(Framing framing, const ReadAt& bytes, const std::string& charset) {
  if (charset.empty()) return framing;
  framing.charset = charset;
  framing.content_type.erase(std::min(framing.content_type.find(';'), framing.content_type.size()));
  framing.content_type += "; charset=" + charset_label(charset);
  if (starts_with_mark(bytes) && !framing.opening.starts_with(kByteOrderMark))
    framing.opening.insert(0, kByteOrderMark);
  return framing;
}

std::unique_ptr<Splitter> make_splitter(const ReadAt& bytes, const Layout& layout) {
  if (layout.header) return split_table(bytes, layout, *layout.header);
  if (is_table(layout.format)) return std::make_unique<BlankTable>();
  return is_json(layout.format) ? split_json(bytes, layout) : split_lines(bytes, layout);
}

}  // namespace nearjoin::formats
