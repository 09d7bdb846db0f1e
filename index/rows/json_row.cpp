#include "index/rows/json_row.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "index/rows/json_extent.h"
#include "index/rows/window.h"
#include "index/text/basics.h"

namespace nearjoin {
namespace {

namespace json = simdjson::ondemand;
using Kind = RawValue::Kind;

static_assert(Window::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr unsigned kMaxMetaDepth = 64;
constexpr std::size_t kMaxListedFields = 30;
constexpr std::size_t kMaxRowOfSharedParser = std::size_t{64} << 10;

bool skip_one_of(std::string_view& text, char a, char b) {
  const bool found = text.starts_with(a) || text.starts_with(b);
  if (found) text.remove_prefix(1);
  return found;
}

bool skip_digits(std::string_view& text) {
  const std::size_t before = text.size();
  while (!text.empty() && is_digit(text.front())) text.remove_prefix(1);
  return text.size() < before;
}

// The kind of a number or a word, if it is JSON. simdjson would refuse the numbers that it cannot hold.
std::optional<Kind> literal_kind(std::string_view text) {
  if (text == "null") return Kind::absent;
  if (text == "true" || text == "false") return Kind::other;
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.starts_with('0')) {
    text.remove_prefix(1);
  } else if (!skip_digits(text)) {
    return std::nullopt;
  }
  if (text.empty()) return Kind::integer;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    if (!skip_digits(text)) return std::nullopt;
  }
  if (skip_one_of(text, 'e', 'E')) {
    skip_one_of(text, '+', '-');
    if (!skip_digits(text)) return std::nullopt;
  }
  return text.empty() ? std::optional(Kind::real) : std::nullopt;
}

struct Member {
  std::string_view name;
  std::string_view quoted_name;  // as it was written
  json::value value;
};

}  // namespace

// Every method that returns false has left the reason in `error_`.
class JsonRowParser::Walker {
 public:
  explicit Walker(const Layout& layout) : layout_(layout), parts_(layout.joined_fields.size()) {}

  bool parse(std::string_view text, RawRow& row) {
    row.id = row.value = {};
    row.meta = {};
    if (walk(text, row)) return true;
    switch (error_) {
      case simdjson::UTF8_ERROR:
        row.problem = kNotUtf8;
        return true;
      case simdjson::DEPTH_ERROR:
        row.problem = fmt::format("the JSON is nested too deep; meta may be {} levels deep", kMaxMetaDepth);
        return true;
      case simdjson::STRING_ERROR:
        row.problem = "a JSON string has a bad escape or half a surrogate pair; write a backslash as \\\\";
        return true;
      default:
        return false;
    }
  }

  void require_fields() const {
    if (!any_row_ || found_fields()) return;
    const bool lacks_id = found_value();
    std::string_view missing = lacks_id ? layout_.id_field : layout_.value_field;
    for (std::size_t i = 0; i < parts_.size() && !lacks_id; ++i) {
      if (!parts_[i].ever_seen) missing = layout_.joined_fields[i];
    }
    const std::string_view parameter = lacks_id ? layout_.id_parameter : layout_.value_parameter;
    throw Error(ErrorCode::bad_value,
                fmt::format("no row has the field {}; {} one of the fields seen: [{}]{}", excerpt(missing),
                            remedy_by(parameter), fmt::join(fields_seen_, ", "), layout_.if_no_field));
  }

 private:
  struct Extra {
    std::string_view name;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  // One of the fields that are joined into the value.
  struct Part {
    RawValue value;
    bool seen = false;
    bool ever_seen = false;
  };

  bool ok(simdjson::error_code error) { return (error_ = error) == simdjson::SUCCESS; }
  bool found_value() const { return any_value_ || !layout_.value_field_required; }
  bool found_fields() const { return found_value() && (any_id_ || !layout_.id_field_required); }

  // A parser's buffers grow with its longest row, so the one that a thread keeps sees only short rows.
  json::parser& parser_for(std::string_view text) {
    thread_local json::parser shared;
    return text.size() <= kMaxRowOfSharedParser ? shared : long_row_parser_;
  }

  bool walk(std::string_view text, RawRow& row) {
    json::document document;
    if (!ok(parser_for(text).iterate(text, text.size() + Window::kPadding).get(document))) return false;
    if (text[0] == '{') {
      json::object object;
      return ok(document.get_object().get(object)) && walk_object(object, row);
    }
    if (text[0] == '"') {
      row.value.kind = Kind::text;
      if (!ok(document.get_string().get(row.value.text))) return false;
    } else if (text[0] == '[') {
      json::value array;
      if (!ok(document.get_value().get(array)) || !read(array, value_json_, row.value)) return false;
    } else if (!read_literal(text, row.value)) {
      return false;
    }
    any_row_ = any_value_ = true;
    return true;
  }

  bool walk_object(json::object& object, RawRow& row) {
    meta_.assign(1, '{');
    meta_names_.clear();
    extras_json_.clear();
    extras_.clear();
    for (Part& part : parts_) part = {.ever_seen = part.ever_seen};
    bool has_id = false;
    bool has_value = false;
    bool has_meta = false;
    const auto once = [&](bool& has, std::string_view name) {
      if (std::exchange(has, true)) row.problem = fmt::format("the field {} comes twice", excerpt(name));
    };
    const bool walked = for_each_member(object, [&](Member& member) {
      if (!found_fields()) note_field(member.name);
      if (member.name == layout_.value_field) {
        once(has_value, member.name);
        any_value_ = true;
        return read_value(member, row.value, row);
      }
      if (Part* part = part_named(member.name)) {
        once(part->seen, member.name);
        part->ever_seen = true;
        return read_value(member, part->value, row);
      }
      if (member.name == layout_.id_field) {
        once(has_id, member.name);
        any_id_ = true;
        return read(member.value, id_json_, row.id);
      }
      if (member.name == "meta") {
        if (member.value.raw_json_token().starts_with('{')) once(has_meta, member.name);
        return read_meta(member.value, row);
      }
      const std::size_t begin = extras_json_.size();
      if (!copy_member(member, 1, extras_json_)) return false;
      extras_.push_back({member.name, begin, extras_json_.size()});
      return true;
    });
    if (!walked) return false;
    any_row_ = true;
    if (!parts_.empty() && !has_value) join_parts(row);
    if (has_meta || !extras_.empty()) row.meta = merged_meta();
    return true;
  }

  // The value's field may be the id's too.
  bool read_value(Member& member, RawValue& out, RawRow& row) {
    if (!read(member.value, value_json_, out)) return false;
    if (member.name == layout_.id_field) {
      any_id_ = true;
      row.id = out;
    }
    return true;
  }

  Part* part_named(std::string_view name) {
    const auto found = std::ranges::find(layout_.joined_fields, name);
    return found == layout_.joined_fields.end() ? nullptr : &parts_[found - layout_.joined_fields.begin()];
  }

  void join_parts(RawRow& row) {
    joined_.clear();
    bool all_seen = true;
    for (const std::string& field : layout_.joined_fields) {
      const Part& part = *part_named(field);
      all_seen &= part.ever_seen;
      if (part.value.kind == Kind::other) {
        row.problem = fmt::format("the field {} is neither a string nor a number, so it cannot be joined",
                                  excerpt(field));
      } else {
        append_part(joined_, trimmed(part.value.text));
      }
    }
    any_value_ |= all_seen;
    row.value = {Kind::text, joined_};
  }

  void note_field(std::string_view name) {
    if (fields_seen_.size() == kMaxListedFields) return;
    std::string shown = excerpt(name);
    if (std::ranges::count(fields_seen_, shown) == 0) fields_seen_.push_back(std::move(shown));
  }

  bool read_meta(json::value& value, RawRow& row) {
    json::object object;
    if (!value.raw_json_token().starts_with('{')) {
      RawValue other;
      std::string text;
      if (!read(value, text, other)) return false;
      if (other.kind != Kind::absent) row.problem = "meta must be a JSON object";
      return true;
    }
    return ok(value.get_object().get(object)) && for_each_member(object, [&](Member& member) {
             meta_names_.push_back(member.name);
             return copy_member(member, 1, meta_);
           });
  }

  std::string_view merged_meta() {
    if (!extras_.empty()) std::ranges::sort(meta_names_);
    for (const Extra& extra : extras_) {
      if (std::ranges::binary_search(meta_names_, extra.name)) continue;
      meta_.append(extras_json_, extra.begin, extra.end - extra.begin);
    }
    close(meta_, '}');
    return meta_;
  }

  template <typename Visit>
  bool for_each_member(json::object& object, const Visit& visit) {
    for (auto result : object) {
      json::field field;
      if (!ok(std::move(result).get(field))) return false;
      const char* name_start = field.key().raw() - 1;
      Member member{.value = field.value()};
      if (!ok(field.unescaped_key().get(member.name))) return false;
      const std::string_view before_value(name_start, member.value.raw_json_token().data());
      member.quoted_name = before_value.substr(0, before_value.rfind('"') + 1);
      if (!visit(member)) return false;
    }
    return true;
  }

  bool read_literal(std::string_view text, RawValue& out) {
    const std::optional<Kind> kind = literal_kind(text);
    if (!kind) return ok(simdjson::TAPE_ERROR);
    out = {*kind, *kind == Kind::absent ? std::string_view() : text};
    return true;
  }

  // The text of an array or an object goes into `storage`.
  bool read(json::value& value, std::string& storage, RawValue& out) {
    const std::string_view token = trimmed(value.raw_json_token());
    if (token.starts_with('"')) {
      out.kind = Kind::text;
      return ok(value.get_string().get(out.text));
    }
    if (!token.starts_with('{') && !token.starts_with('[')) return read_literal(token, out);
    storage.clear();
    if (!copy(value, 0, storage)) return false;
    out = {Kind::other, storage};
    return true;
  }

  // Checks a value that lies within `depth` containers, and appends it as written, less its whitespace.
  bool copy(json::value& value, unsigned depth, std::string& out) {
    const std::string_view token = trimmed(value.raw_json_token());
    out += token;
    if (token != "{" && token != "[") {
      RawValue scalar;
      return read(value, out, scalar);
    }
    if (depth == kMaxMetaDepth) return ok(simdjson::DEPTH_ERROR);
    if (token == "{") {
      json::object object;
      if (!ok(value.get_object().get(object))) return false;
      if (!for_each_member(object, [&](Member& member) { return copy_member(member, depth + 1, out); })) {
        return false;
      }
      close(out, '}');
      return true;
    }
    json::array array;
    if (!ok(value.get_array().get(array))) return false;
    for (auto result : array) {
      json::value element;
      if (!ok(std::move(result).get(element)) || !copy(element, depth + 1, out)) return false;
      out += ',';
    }
    close(out, ']');
    return true;
  }

  bool copy_member(Member& member, unsigned depth, std::string& out) {
    out += member.quoted_name;
    out += ':';
    if (!copy(member.value, depth, out)) return false;
    out += ',';
    return true;
  }

  static void close(std::string& out, char bracket) {
    if (out.ends_with(',')) out.pop_back();
    out += bracket;
  }

  const Layout& layout_;
  json::parser long_row_parser_;
  simdjson::error_code error_ = simdjson::SUCCESS;

  std::string id_json_;
  std::string value_json_;
  std::vector<Part> parts_;
  std::string joined_;
  std::string meta_;
  std::vector<std::string_view> meta_names_;
  std::string extras_json_;  // the fields beside id, value and meta
  std::vector<Extra> extras_;

  bool any_row_ = false;
  bool any_id_ = false;
  bool any_value_ = false;
  std::vector<std::string> fields_seen_;
};

JsonRowParser::JsonRowParser(const Layout& layout) : walker_(std::make_unique<Walker>(layout)) {}
JsonRowParser::~JsonRowParser() = default;

bool JsonRowParser::parse(std::string_view text, RawRow& row) { return walker_->parse(text, row); }
void JsonRowParser::require_fields() const { walker_->require_fields(); }

bool read_json_container(std::string_view text, std::string& compact) {
  constexpr std::string_view kOpening = R"({"value":)";
  const simdjson::padded_string padded(fmt::format("{}{}}}", kOpening, text));
  const JsonExtent extent = json_extent(std::string_view(padded).substr(kOpening.size()));
  if (extent.end != JsonExtent::End::closed || extent.size != text.size()) return false;
  const Layout layout;
  JsonRowParser parser(layout);
  RawRow row;
  if (!parser.parse(padded, row) || !row.problem.empty()) return false;
  compact = row.value.text;
  return true;
}

}  // namespace nearjoin
