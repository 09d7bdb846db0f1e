#include "index/meta/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/json/json_row.h"
#include "index/meta/compare.h"

namespace nearjoin::index {
namespace {

using formats::JsonParts;
using formats::JsonView;
using Kind = JsonView::Kind;

struct Bound {
  std::string_view name;
  bool (*admits)(std::partial_ordering);
};

constexpr std::array<Bound, 4> kBounds{{
    {"gt", [](std::partial_ordering order) { return std::is_gt(order); }},
    {"gte", [](std::partial_ordering order) { return std::is_gteq(order); }},
    {"lt", [](std::partial_ordering order) { return std::is_lt(order); }},
    {"lte", [](std::partial_ordering order) { return std::is_lteq(order); }},
}};
constexpr std::string_view kOperators = "eq, ne, in, gt, gte, lt or lte";

// Finds what compare() calls equal, without a look at each member.
class ComparandSet {
 public:
  void insert(const Comparand& member) {
    texts_.emplace(member.kind, member.text);
    if (member.number) (member.kind == Kind::number ? numbers_ : numbers_in_strings_).insert(*member.number);
  }

  bool operator()(JsonView json) const {
    Comparand value(json);
    if (value.number && numbers_.contains(*value.number)) return true;
    if (value.number && value.kind == Kind::number) return numbers_in_strings_.contains(*value.number);
    return texts_.contains({value.kind, std::move(value.text)});
  }

 private:
  std::set<std::pair<Kind, std::string>> texts_;
  std::set<Numeral> numbers_;
  std::set<Numeral> numbers_in_strings_;
};

[[noreturn]] void refuse_at(const std::string& path, std::string_view cause) {
  refuse(fmt::format("'⟦filter⟧' is wrong at {}: {}", excerpt(path), cause));
}

Comparand single_value(JsonView json, const std::string& path) {
  if (json.kind() == Kind::array || json.kind() == Kind::object)
    refuse_at(path, R"(it must be a string, a number, true, false or null; a list goes in {"in": [...]})");
  Comparand value(json);
  if (value.kind == Kind::number && !value.number) refuse_at(path, "the number's exponent is too large");
  return value;
}

std::string why_no_object(std::string_view text) try {
  return fmt::format("it is a JSON {}", nlohmann::json::parse(text).type_name());
} catch (const nlohmann::json::exception& failure) {
  const std::string_view message = failure.what();
  const std::size_t start = message.find(' ') + 1;  // past the library's tag
  return std::string(message.substr(start, message.find("; last read") - start));
}

std::string checked_object(std::string_view json) {
  if (json.size() > Filter::kMostBytes)
    refuse(fmt::format("'⟦filter⟧' may be at most {} KiB long", Filter::kMostBytes >> 10));
  if (!is_utf8(json)) refuse("'⟦filter⟧' is not valid UTF-8");
  json = trimmed(json);
  std::string object;
  if (json.starts_with('{') && formats::read_json_container(json, object)) return object;
  if (json.starts_with('{') && nlohmann::json::accept(json)) refuse("'⟦filter⟧' nests too deeply");
  refuse(fmt::format(R"('⟦filter⟧' must be a JSON object, such as {{"year": {{"gte": 2020}}}}: {})",
                     verbatim(why_no_object(json))));
}

}  // namespace

Filter::Filter(std::string_view json) {
  const std::string object = checked_object(json);
  for (JsonParts fields{JsonView(object)}; fields.next();) {
    const std::string field(fields.name());
    if (fields.value().kind() != Kind::object) {
      add(field, "eq", fields.value(), field);
      continue;
    }
    const std::size_t before = conditions_.size();
    for (JsonParts operators(fields.value()); operators.next();) {
      const std::string name(operators.name());
      add(field, name, operators.value(), fmt::format("{}.{}", field, name));
    }
    if (conditions_.size() == before) refuse_at(field, fmt::format("it needs an operator: {}", kOperators));
  }
}

void Filter::add(const std::string& field, std::string_view name, JsonView operand, const std::string& path) {
  if (conditions_.size() == kMostConditions)
    refuse_at(path, fmt::format("a filter may have at most {} conditions", kMostConditions));

  if (const auto* bound = std::ranges::find(kBounds, name, &Bound::name); bound != kBounds.end()) {
    if (operand.kind() != Kind::number && operand.kind() != Kind::string)
      refuse_at(path, "it must be a number or a string");
    conditions_.push_back({field, [bound, limit = single_value(operand, path)](JsonView value) {
                             return bound->admits(compare(Comparand(value), limit));
                           }});
    return;
  }

  ComparandSet members;
  if (name == "in") {
    if (operand.kind() != Kind::array) refuse_at(path, "it must be a list");
    for (JsonParts list(operand); list.next();)
      members.insert(single_value(list.value(), fmt::format("{}.{}", path, list.name())));
  } else if (name == "eq" || name == "ne") {
    members.insert(single_value(operand, path));
  } else {
    refuse_at(path, fmt::format("there is no operator {}; use {}, or name a nested field with dots",
                                excerpt(name), kOperators));
  }
  conditions_.push_back({field, std::move(members), name == "ne"});
}

bool Filter::passes(std::string_view meta) const {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    const JsonView value = JsonView(meta).find(condition.field).value_or(JsonView());
    if (value.kind() != Kind::array) return condition.holds(value) != condition.is_negated;
    for (JsonParts elements(value); elements.next();) {
      if (condition.holds(elements.value())) return !condition.is_negated;
    }
    return condition.is_negated;
  });
}

std::vector<std::string_view> Filter::fields() const {
  std::vector<std::string_view> fields;
  for (const Condition& condition : conditions_) {
    if (fields.empty() || fields.back() != condition.field) fields.emplace_back(condition.field);
  }
  return fields;
}

bool Filter::passes_without(std::string_view field) const {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    return condition.field != field || condition.holds(JsonView()) != condition.is_negated;
  });
}

}  // namespace nearjoin::index
