#include "formats/json/json_view.h"

#include <nlohmann/json.hpp>

#include "base/cancellation.h"
#include "base/text.h"

namespace nearjoin::formats {
namespace {

// Returns where the name or value that starts the text ends: at a comma or a colon, or else with the text.
std::size_t end_of_part(std::string_view json) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      return at;
    }
  }
  return json.size();
}

}  // namespace

JsonView::Kind JsonView::kind() const {
  switch (json_.front()) {
    case 'n':
      return Kind::null;
    case 't':
    case 'f':
      return Kind::boolean;
    case '"':
      return Kind::string;
    case '[':
      return Kind::array;
    case '{':
      return Kind::object;
    default:
      return Kind::number;
  }
}

std::string_view JsonView::text(std::string& buffer) const {
  if (kind() != Kind::string) return json_;
  if (json_.find('\\') == std::string_view::npos) return json_.substr(1, json_.size() - 2);
  return buffer = std::move(nlohmann::json::parse(json_).get_ref<std::string&>());
}

std::optional<JsonView> JsonView::find(std::string_view path) const {
  std::optional<JsonView> nested;
  for (JsonParts parts(*this); parts.next();) {
    const std::string_view name = parts.name();
    if (name == path) return parts.value();
    if (!nested && path.starts_with(name) && path[name.size()] == '.')
      nested = parts.value().find(path.substr(name.size() + 1));
  }
  return nested;
}

JsonParts::JsonParts(JsonView whole) : is_object_(whole.kind() == JsonView::Kind::object) {
  if (is_object_ || whole.kind() == JsonView::Kind::array)
    rest_ = trimmed(whole.json().substr(1, whole.json().size() - 2));
}

bool JsonParts::next() {
  if (rest_.empty()) return false;
  if (++count_ % 1024 == 0) stop_if_cancelled();
  if (is_object_) name_ = take();
  value_ = take();
  return true;
}

std::string_view JsonParts::name() {
  if (is_object_) return name_.text(buffer_);
  return buffer_ = std::to_string(count_ - 1);
}

JsonView JsonParts::take() {
  const std::string_view part = rest_.substr(0, end_of_part(rest_));
  rest_.remove_prefix(std::min(part.size() + 1, rest_.size()));
  return JsonView(trimmed(part));
}

}  // namespace nearjoin::formats
