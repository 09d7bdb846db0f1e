#include "formats/json/keyed_object.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/bytes/window.h"
#include "formats/hash/hash_digits.h"
#include "formats/json/json_extent.h"

namespace nearjoin::formats {
namespace {

// Consumes the next JSON value, which lasts until the window moves. Empty if there is none, or it is broken.
std::string_view next_value(Window& window) {
  if (!window.skip_spaces()) return {};
  JsonExtent extent = json_extent(window.pending());
  while (extent.end == JsonExtent::End::cut_short && window.read_more())
    extent = json_extent(window.pending());
  if (extent.end != JsonExtent::End::closed) return {};
  const std::string_view value = window.pending().substr(0, extent.size);
  window.consume(extent.size, extent.line_ends);
  return value;
}

bool skip(Window& window, char sign) {
  const bool found = window.skip_spaces() && window.pending().starts_with(sign);
  if (found) window.consume(1, 0);
  return found;
}

bool may_be_a_file_or_number(std::string_view name) {
  return name.find_first_of("./0123456789") != std::string_view::npos;
}

bool names_a_field(std::string_view name, const Layout& layout) {
  const auto leads_to = [&](std::string_view field) {
    return field.starts_with(name) && (field.size() == name.size() || field[name.size()] == '.');
  };
  if (layout.names_fields &&
      (leads_to(layout.value_field) || std::ranges::any_of(layout.joined_fields, leads_to)))
    return true;
  if (leads_to(layout.id_field) || name == "meta") return true;
  // A row whose field is misnamed must be refused, and not be stored under the field's name.
  constexpr std::array kFieldWords{"hash", "value", "file", "name", "path", "text", "title", "url", "pdq"};
  const std::string lower = ascii_lower(name);
  return !may_be_a_file_or_number(name) &&
         std::ranges::any_of(kFieldWords, [&](const char* word) { return lower.ends_with(word); });
}

bool may_be_a_row(std::string_view json, const Layout& layout, std::optional<Encoding> hashes) {
  if (json.starts_with('{')) return true;
  if (layout.value_field != Layout().value_field) return false;
  if (!hashes || !json.starts_with('"')) return !json.starts_with('[') || layout.takes_arrays;
  HashNumber number;
  return json.size() == 2 || decode_hash(json.substr(1, json.size() - 2), *hashes, number);
}

}  // namespace

bool is_keyed_object(const ReadAt& bytes, const Layout& layout, std::optional<Encoding> hashes) {
  constexpr std::size_t kMostFields = 100;  // an object with more members is hardly a row
  Window window(bytes);
  if (!skip(window, '{')) return false;
  std::size_t members = 0;
  bool any_field = false;
  bool any_id = false;
  do {
    const std::string_view quoted = next_value(window);
    if (!quoted.starts_with('"')) return false;
    const std::string_view name = quoted.substr(1, quoted.size() - 2);
    if (layout.names_fields && name == layout.value_field) return false;
    any_field |= names_a_field(name, layout);
    any_id |= may_be_a_file_or_number(name);
    const std::string_view value = skip(window, ':') ? next_value(window) : "";
    if (value.empty() || (++members == 1 && !may_be_a_row(value, layout, hashes))) return false;
  } while (skip(window, ','));
  if (!skip(window, '}') || window.skip_spaces()) return false;
  return members > kMostFields || (!any_field && (members > 1 || (any_id && hashes)));
}

}  // namespace nearjoin::formats
