#include "formats/named_cells.h"

#include <simdjson.h>

#include "base/text.h"
#include "formats/bytes/window.h"
#include "formats/hash/hash_doubts.h"
#include "formats/json/json_splitter.h"
#include "formats/json/json_text.h"
#include "formats/layouts.h"
#include "formats/table/table_header.h"

namespace nearjoin::formats {
namespace {

// Whether the first line starts with a hash, so that the rest of it is an id.
bool starts_with_a_hash(const ReadAt& bytes) {
  Window window(bytes);
  window.skip_spaces();
  const std::string_view line = window.peek_line().text;
  return !hash_among(std::string_view(line.begin(), std::ranges::find_if(line, is_space))).empty();
}

void walk_members(simdjson::ondemand::object object, const std::string& prefix,
                  const CellWalker::Visit& visit) {
  for (simdjson::ondemand::field field : object) {
    const std::string path = prefix + std::string(field.unescaped_key().value());
    simdjson::ondemand::value value = field.value();
    const std::string_view token = trimmed(value.raw_json_token());
    if (token == "{") {
      walk_members(value.get_object(), path + '.', visit);
    } else if (token == "[") {
      visit(path, trimmed(simdjson::to_json_string(value).value()), true);
    } else {
      visit(
          path,
          token.starts_with('"') ? value.get_string().value() : json_literal(token).value_or(RawValue{}).text,
          false);
    }
  }
}

}  // namespace

Layout guess_layout(const ReadAt& bytes, const InputOptions& options) {
  const bool has_hashes = starts_with_a_hash(bytes);
  if (options.value_field)
    return layout_of(bytes, options, {has_hashes ? ValueKind::hash : ValueKind::text_or_array});
  Layout layout{.escape = options.escape,
                .missing = options.missing,
                .names_fields = false,
                .screens_cells = false,
                .value_field_required = false,
                .ids_follow_values = has_hashes};
  const auto likeliest_format = [&] {
    if (!options.header && starts_as_json(bytes)) return Format::json;
    const bool is_table =
        options.header || options.id_field || (!has_hashes && looks_like_a_table(bytes, layout));
    return is_table ? Format::csv : Format::lines;
  };
  set_format(layout, bytes, options.format ? *options.format : likeliest_format(), options);
  layout.is_keyed =
      is_json(layout.format) && is_keyed_object(bytes, layout, options.encoding.value_or(Encoding::hex));
  return layout;
}

struct CellWalker::Parser : simdjson::ondemand::parser {};

CellWalker::CellWalker(const Layout& layout) : layout_(layout), parser_(std::make_unique<Parser>()) {}
CellWalker::~CellWalker() = default;

void CellWalker::walk(const RawRow& row, const Visit& visit) {
  if (!row.json.starts_with('{')) visit("value", row.value.text, row.json.starts_with('['));
  if ((layout_.is_keyed || row.json.empty()) && !row.id.text.empty()) visit("id", row.id.text, false);
  if (!row.json.starts_with('{')) return;
  // The row lies in a Window, and its splitter has checked it.
  simdjson::ondemand::document document = parser_->iterate(row.json, row.json.size() + Window::kPadding);
  walk_members(document.get_object(), "", visit);
}

bool is_named_like_an_id(std::string_view name) {
  const std::string lower = ascii_lower(name);
  return lower == "id" || lower.ends_with("_id") || lower.ends_with(" id") || lower.ends_with("-id") ||
         lower.ends_with(".id") || name.ends_with("Id");
}

}  // namespace nearjoin::formats
