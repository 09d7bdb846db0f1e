// Walks one JSON row with simdjson's on-demand parser, which can visit each value only once. So a single walk
// does everything: it takes the fields that make the id and the value, follows paths into nested objects, and
// copies all that is left, as it was written, into meta.
//
// Under a rule, the value is an object of several fields. They stand at the top of the row or, as in an
// export, are *wrapped* in its field `value`. A row that turns out to be wrapped is walked again.

#include "formats/json/json_row.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/bytes/window.h"
#include "formats/json/json_text.h"
#include "formats/row/cell_screen.h"

namespace nearjoin::formats {
namespace {

namespace json = simdjson::ondemand;
using Kind = RawValue::Kind;

static_assert(Window::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr unsigned kMaxMetaDepth = 64;
constexpr std::size_t kMaxListedFields = 30;
constexpr std::size_t kMaxRowOfSharedParser = std::size_t{64} << 10;

struct Member {
  std::string_view name;
  std::string_view quoted_name;  // as it was written
  json::value value;
};

}  // namespace

// Every method that returns false has left the reason in `error_`.
class JsonRowParser::Walker {
 public:
  explicit Walker(const Layout& layout) : layout_(layout) {
    for (const std::string& name : layout.object_fields) fields_.push_back({.name = name});
    // A field with the whole name of the value comes before the parts, and either may be the id too.
    if (!makes_objects()) fields_.push_back({.name = layout.value_field});
    for (const std::string& part : layout.joined_fields) {
      if (std::ranges::count(fields_, part, &Field::name) == 0) fields_.push_back({.name = part});
    }
    if (has_read_as()) fields_.push_back({.name = layout.read_as_field});
    fields_.push_back({.name = layout.id_field});
    id_ = &*std::ranges::find(fields_, layout.id_field, &Field::name);
    follows_paths_ = std::ranges::any_of(fields_, [](const Field& field) { return field.is_path(); });
  }

  bool parse(std::string_view text, RawRow& row) {
    row.id = row.value = {};
    row.meta = {};
    is_wrapped_ = false;
    bool walked = walk_until_sure(text, row);
    if (walked && seems_wrapped()) {
      is_wrapped_ = any_wrapped_ = true;
      row.problem.clear();
      walked = walk_until_sure(text, row);
    }
    if (walked) {
      ++rows_;
      any_extra_ |= !extras_.empty();
      return true;
    }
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
    const bool lacks_id = found_value() || may_lack_fields();
    if (rows_ == 0 || (lacks_id && found_id())) return;
    std::string_view missing = lacks_id ? layout_.id_field : layout_.value_field;
    for (const Field& field : fields_) {
      const bool is_a_part =
          is_among(layout_.joined_fields, field.name) || is_among(layout_.object_fields, field.name);
      if (!lacks_id && !field.ever_seen && is_a_part && &field != &fields_.back()) missing = field.name;
    }
    if (const auto miscased = miscased_field(); miscased && !lacks_id) missing = *miscased;
    const std::string_view advice =
        makes_objects() && !lacks_id ? "; or give it as null" : layout_.if_no_field;
    const std::string_view parameter = lacks_id ? layout_.id_parameter : layout_.value_parameter;
    throw Error(ErrorCode::bad_value,
                fmt::format("no row has the field {}; {} one of the fields seen: [{}]{}", excerpt(missing),
                            remedy_by(parameter), fmt::join(fields_seen_, ", "), advice));
  }

 private:
  struct Extra {
    std::string_view name;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  // A field that makes the id or the value, and so is no part of meta.
  struct Field {
    std::string_view name;
    RawValue value;
    std::string json;  // holds the value if it is an array or an object
    bool seen = false;
    bool ever_seen = false;
    bool has_whole_name = false;  // the row has it at its top, so it is not looked for as a path

    bool is_path() const { return name.find('.') != std::string_view::npos; }
  };

  bool ok(simdjson::error_code error) { return (error_ = error) == simdjson::SUCCESS; }
  bool found_value() const { return any_value_ || !layout_.value_field_required; }
  bool found_id() const { return id_->ever_seen || fields_.back().ever_seen || !layout_.id_field_required; }
  bool found_fields() const { return found_value() && found_id(); }
  bool makes_objects() const { return !layout_.object_fields.empty(); }
  bool has_read_as() const { return !layout_.read_as_field.empty(); }
  std::span<const Field> object_fields() const { return {fields_.data(), layout_.object_fields.size()}; }

  // A field that no row has is a mistake if another may be meant. A form, though, leaves out what is blank.
  bool may_lack_fields() const {
    if (!makes_objects() || !(layout_.may_omit_fields || any_wrapped_)) return false;
    return !any_extra_ ||
           (rows_ == 1 && std::ranges::any_of(object_fields(), &Field::ever_seen) && !miscased_field());
  }

  // A field of the object that the rows have only in another letter case.
  std::optional<std::string_view> miscased_field() const {
    for (const Field& field : object_fields()) {
      if (!field.ever_seen &&
          std::ranges::count(fields_seen_, ascii_lower(excerpt(field.name)), ascii_lower) > 0)
        return field.name;
    }
    return std::nullopt;
  }

  // A rule may name a field as an export names its own.
  bool seems_wrapped() const {
    return has_wrapper_ && std::ranges::none_of(object_fields(), [&](const Field& field) {
             return field.seen && field.name != layout_.id_field &&
                    !is_among({"value", "meta", "expires_at", "read_as"}, field.name);
           });
  }

  bool walk_until_sure(std::string_view text, RawRow& row) {
    for (Field& field : fields_) field.has_whole_name = false;
    was_too_eager_ = has_wrapper_ = false;
    return walk(text, row) && (!was_too_eager_ || walk(text, row));
  }

  // A parser's buffers grow with its longest row, so the one that a thread keeps sees only short rows.
  json::parser& parser_for(std::string_view text) {
    thread_local json::parser shared;
    return text.size() <= kMaxRowOfSharedParser ? shared : long_row_parser_;
  }

  bool walk(std::string_view text, RawRow& row) {
    sought_ = std::span(fields_).last(!is_wrapped_ ? fields_.size() : has_read_as() ? 2 : 1);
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
      if (!ok(document.get_value().get(array)) || !read(array, fields_[0].json, row.value)) return false;
    } else if (!read_literal(text, row.value)) {
      return false;
    }
    any_value_ = true;
    row.value = screened(row.value);
    return true;
  }

  bool walk_object(json::object& object, RawRow& row) {
    meta_.assign(1, '{');
    meta_names_.clear();
    extras_json_.clear();
    extras_.clear();
    for (Field& field : fields_) {
      field.value = {};
      field.seen = false;
    }
    has_meta_ = false;
    const bool walked = for_each_member(object, [&](Member& member) {
      const bool is_wrapper =
          makes_objects() && member.name == "value" && member.value.raw_json_token().starts_with('{');
      has_wrapper_ |= is_wrapper;
      return is_wrapper && is_wrapped_ ? unwrap(member.value, row) : read_member(member, row);
    });
    if (!walked) return false;
    row.id = is_wrapped_ ? fields_.back().value : id_->value;
    if (makes_objects()) {
      row.value = {Kind::other, object_of_fields()};
    } else {
      any_value_ |= fields_[0].seen;
      row.value =
          layout_.joined_fields.empty() || fields_[0].seen ? screened(fields_[0].value) : join_parts(row);
    }
    if (has_read_as()) row.value.read_as = fields_[fields_.size() - 2].value.text;
    if (has_meta_ && is_expiry_of_an_export()) extras_.clear();
    row.meta = has_meta_ || !extras_.empty() ? merged_meta() : "";
    return true;
  }

  // Reads a member at the top of the row, or of its wrapper.
  bool read_member(Member& member, RawRow& row) {
    if (Field* field = field_named(member.name)) {
      was_too_eager_ |= field->seen && !field->has_whole_name;
      if (field->seen && field->has_whole_name) row.problem = comes_twice(member.name);
      field->has_whole_name = true;
      if (!found_fields()) note_field(member.name);
      return take(member.value, *field);
    }
    path_.clear();
    if (member.name == "meta" && layout_.names_fields) {
      if (member.value.raw_json_token().starts_with('{') && std::exchange(has_meta_, true))
        row.problem = comes_twice(member.name);
      return read_meta(member.value, row);
    }
    const std::size_t begin = extras_json_.size();
    if (!copy_member(member, 1, extras_json_)) return false;
    if (extras_json_.size() > begin) extras_.push_back({member.name, begin, extras_json_.size()});
    return true;
  }

  bool unwrap(json::value& wrapper, RawRow& row) {
    const std::span<Field> outside = std::exchange(sought_, std::span(fields_).first(object_fields().size()));
    json::object object;
    const bool walked = ok(wrapper.get_object().get(object)) &&
                        for_each_member(object, [&](Member& member) { return read_member(member, row); });
    sought_ = outside;
    return walked;
  }

  // An export has this one field beside a record's id, value and meta. It is no part of the record.
  bool is_expiry_of_an_export() const {
    constexpr std::string_view kExample = R"("expires_at":"2030-01-01T00:00:00.000Z",)";
    return extras_.size() == 1 && extras_[0].name == "expires_at" && extras_json_.size() == kExample.size() &&
           extras_json_.ends_with("Z\",");
  }

  static std::string comes_twice(std::string_view name) {
    return fmt::format("the field {} comes twice", excerpt(name));
  }

  Field* field_named(std::string_view name) {
    const auto found = std::ranges::find(sought_, name, &Field::name);
    return found == sought_.end() || !layout_.names_fields ? nullptr : &*found;
  }

  // The field that `path_` leads to, unless the row has given it already.
  Field* field_at_path() {
    Field* field = follows_paths_ && !is_taking_ ? field_named(path_) : nullptr;
    return field == nullptr || field->seen || field->has_whole_name ? nullptr : field;
  }

  bool take(json::value& value, Field& field) {
    field.seen = field.ever_seen = is_taking_ = true;
    const bool was_read = read(value, field.json, field.value);
    is_taking_ = false;
    return was_read;
  }

  RawValue screened(const RawValue& value) const {
    return layout_.missing && is_among(*layout_.missing, value.text) ? RawValue{} : value;
  }

  RawValue join_parts(RawRow& row) {
    joined_.clear();
    bool all_seen = true;
    for (const std::string& name : layout_.joined_fields) {
      const Field& part = *field_named(name);
      all_seen &= part.ever_seen;
      if (part.value.kind == Kind::other) {
        row.problem = fmt::format("the field {} is neither a string nor a number, so it cannot be joined",
                                  excerpt(name));
      } else {
        append_part(joined_, trimmed(screened(part.value).text));
      }
    }
    any_value_ |= all_seen;
    return {Kind::text, joined_};
  }

  std::string_view object_of_fields() {
    joined_.assign(1, '{');
    for (const Field& field : object_fields()) {
      if (!field.seen) continue;
      append_json_string(joined_, field.name);
      joined_ += ':';
      if (const RawValue value = screened(field.value); value.kind == Kind::text) {
        append_json_string(joined_, value.text);
      } else {
        joined_ += as_json(value, {});
      }
      joined_ += ',';
    }
    close(joined_, '}');
    any_value_ = any_value_ || std::ranges::all_of(object_fields(), &Field::ever_seen);
    return joined_;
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
    path_ = "meta";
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
    const std::optional<RawValue> literal = json_literal(text);
    if (!literal) return ok(simdjson::TAPE_ERROR);
    out = *literal;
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
    if (token != "{" && token != "[") {
      RawValue scalar;
      if (!read(value, out, scalar)) return false;
      out += as_json(scalar, token);
      return true;
    }
    out += token;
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
    std::size_t index = 0;
    for (auto result : array) {
      json::value element;
      if (!ok(std::move(result).get(element))) return false;
      const std::size_t path_size = path_.size();
      if (follows_paths_) path_ += fmt::format(".{}", index++);
      // An element that is taken stays too, so that those after it keep their places.
      const std::string_view element_token = trimmed(element.raw_json_token());
      Field* field = field_at_path();
      if (!(field != nullptr ? take(element, *field) : copy(element, depth + 1, out))) return false;
      if (field != nullptr) out += as_json(field->value, element_token);
      path_.resize(path_size);
      out += ',';
    }
    close(out, ']');
    return true;
  }

  // Leaves out a member that a path names, and an object that has no other.
  bool copy_member(Member& member, unsigned depth, std::string& out) {
    const std::size_t path_size = path_.size();
    const bool is_noted = !found_fields() && !is_taking_;
    if (follows_paths_ || is_noted) path_.append(path_.empty() ? "" : ".").append(member.name);
    const bool is_object = member.value.raw_json_token().starts_with('{');
    if (is_noted && !is_object) note_field(path_);
    if (Field* field = field_at_path()) {
      path_.resize(path_size);
      ++taken_;
      return take(member.value, *field);
    }
    const std::size_t begin = out.size();
    const std::size_t taken_before = taken_;
    out += member.quoted_name;
    out += ':';
    if (!copy(member.value, depth, out)) return false;
    out += ',';
    if (taken_ > taken_before && std::string_view(out).substr(begin + member.quoted_name.size()) == ":{},")
      out.resize(begin);
    path_.resize(path_size);
    return true;
  }

  static std::string_view as_json(const RawValue& value, std::string_view token) {
    if (value.kind == Kind::absent) return "null";
    return value.kind == Kind::text ? token : value.text;
  }

  static void close(std::string& out, char bracket) {
    if (out.ends_with(',')) out.pop_back();
    out += bracket;
  }

  const Layout& layout_;
  json::parser long_row_parser_;
  simdjson::error_code error_ = simdjson::SUCCESS;

  // The value comes first, and any read_as last but one. The last is the id, unless an earlier one is that
  // too.
  std::vector<Field> fields_;
  std::span<Field> sought_;   // at this place in the row
  bool has_wrapper_ = false;  // the row's `value` is an object
  bool is_wrapped_ = false;
  bool has_meta_ = false;
  Field* id_ = nullptr;
  bool follows_paths_ = false;
  std::string path_;            // of the member being copied, with dots between the names
  bool is_taking_ = false;      // within a field, no path leads anywhere
  std::size_t taken_ = 0;       // members that paths have taken out of meta
  bool was_too_eager_ = false;  // a path was followed, and then came a field of that whole name
  std::string joined_;
  std::string meta_;
  std::vector<std::string_view> meta_names_;
  std::string extras_json_;  // the fields beside id, value and meta
  std::vector<Extra> extras_;

  std::uint64_t rows_ = 0;
  bool any_extra_ = false;
  bool any_wrapped_ = false;
  bool any_value_ = false;
  std::vector<std::string> fields_seen_;
};

JsonRowParser::JsonRowParser(const Layout& layout) : walker_(std::make_unique<Walker>(layout)) {}
JsonRowParser::~JsonRowParser() = default;

bool JsonRowParser::parse(std::string_view text, RawRow& row) { return walker_->parse(text, row); }
void JsonRowParser::require_fields() const { walker_->require_fields(); }

void ObjectReader::read(std::string_view value, std::string_view meta, RawRow& row) {
  const auto read_object = [&](std::string_view text, std::string_view name, std::string& compact) {
    if (is_utf8(text) && trimmed(text).starts_with('{') && read_json_container(trimmed(text), compact))
      return true;
    row.problem = fmt::format("under a rule, {} is a JSON object of fields, not {}", name, excerpt(text));
    return false;
  };
  std::string fields;
  std::string others;
  if (!read_object(value, "a value", fields) || !read_object(meta, "meta", others)) return;
  RawRow parsed;
  const simdjson::padded_string padded(fmt::format(R"({{"value":{},"meta":{}}})", fields, others));
  parser_.parse(padded, parsed);
  row.value = parsed.value;
  row.meta = parsed.meta;
  if (!parsed.problem.empty()) row.problem = parsed.problem;
}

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

}  // namespace nearjoin::formats
