#include "index/rules/parser.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/hash/hash_parser.h"
#include "formats/json/json_text.h"
#include "index/rules/judge.h"
#include "index/rules/value.h"

namespace nearjoin::index::rules {
namespace {

using formats::ParsedValue;
using formats::RawValue;
using formats::ValueParser;
using Kind = RawValue::Kind;

class CodeParser final : public ValueParser {
 public:
  explicit CodeParser(unsigned bits) : hashes_(bits, std::nullopt) {}

  ParsedValue parse(RawValue raw, std::string& problem) override { return {hashes_.parse(raw, problem)}; }

 private:
  formats::HashParser hashes_;
};

// Finds the rule's fields in a JSON object.
class FieldReader {
 public:
  explicit FieldReader(const Rule& rule) : values_(rule.fields.size()) {
    for (const std::string& field : rule.fields) numbers_.emplace(field, numbers_.size());
  }

  // The JSON must be valid. The values last until the next call.
  const std::vector<RawValue>& read(std::string_view json) {
    std::ranges::fill(values_, RawValue{});
    padded_.reserve(json.size() + simdjson::SIMDJSON_PADDING);
    padded_ = json;
    simdjson::ondemand::document document = parser_.iterate(padded_, padded_.capacity());
    for (simdjson::ondemand::field member : document.get_object()) {
      const auto number = numbers_.find(member.unescaped_key());
      if (number != numbers_.end()) values_[number->second] = raw_value(member.value());
    }
    return values_;
  }

 private:
  static RawValue raw_value(simdjson::ondemand::value value) {
    const std::string_view token = trimmed(value.raw_json_token());
    if (token.starts_with('"')) return {Kind::text, value.get_string()};
    if (token.starts_with('[') || token.starts_with('{'))
      return {Kind::other, simdjson::to_json_string(value)};
    return formats::json_literal(token).value_or(RawValue{});
  }

  boost::unordered_flat_map<std::string_view, std::size_t> numbers_;
  std::string padded_;
  simdjson::ondemand::parser parser_;
  std::vector<RawValue> values_;
};

bool names_its_convention(const Settings& clause) {
  return clause.date_order != DateOrder::unknown || clause.decimal_mark != DecimalMark::unknown;
}

// Gives each part's key in a row's `read_as`: the name of its first field, or nothing if it takes none. Two
// parts may read a field by different conventions, and then the key serves only one that has no setting of
// its own.
std::vector<std::string> read_as_keys(const Rule& rule) {
  const auto settings_of = [&](const Rule::Part& part) -> const Settings& {
    return rule.clauses[part.clause].settings;
  };
  std::vector<std::string> keys(rule.parts.size());
  for (std::size_t number = 0; number < keys.size(); ++number) {
    const Rule::Part& part = rule.parts[number];
    const auto is_a_rival = [&](const Rule::Part& other) {
      return &other != &part && other.fields[0] == part.fields[0] &&
             settings_of(other).metric->has_conventions;
    };
    if (!settings_of(part).metric->has_conventions) continue;
    if (names_its_convention(settings_of(part)) && std::ranges::any_of(rule.parts, is_a_rival)) continue;
    keys[number] = rule.fields[part.fields[0]];
  }
  return keys;
}

class RuleParser final : public ValueParser {
 public:
  // The conventions of the whole serve the clauses that have none.
  RuleParser(const Settings& whole, bool gives_originals)
      : rule_(whole.rule.rule), gives_originals_(gives_originals), is_filled_(rule_->parts.size()) {
    for (const Rule::Part& part : rule_->parts) {
      Settings settings = rule_->clauses[part.clause].settings;
      if (settings.date_order == DateOrder::unknown) settings.date_order = whole.date_order;
      if (settings.decimal_mark == DecimalMark::unknown) settings.decimal_mark = whole.decimal_mark;
      parsers_.push_back(settings.metric->parser != nullptr ? settings.metric->parser(settings, false)
                                                            : std::make_unique<CodeParser>(settings.bits));
    }
  }

  ParsedValue parse(RawValue raw, std::string& problem) override {
    return assemble(raw, problem,
                    [&](std::size_t part, RawValue own) { return parsers_[part]->parse(own, problem); });
  }

  ParsedValue parse_again(RawValue raw, std::string_view stored, std::string& problem) override {
    return assemble(raw, problem, [&](std::size_t part, RawValue own) {
      return parsers_[part]->parse_again(own, stored.empty() ? stored : part_of(stored, part), problem);
    });
  }

  std::size_t check(RawValue raw, std::string& problem) override {
    std::size_t bytes = 0;
    for_each_part(raw, problem,
                  [&](std::size_t part, RawValue own) { bytes += parsers_[part]->check(own, problem); });
    return bytes == 0 ? 0 : bytes + 1 + parsers_.size();
  }

  // Its habits are those of its parts, as a JSON array.
  std::optional<std::string> habits() const override {
    nlohmann::json all;
    bool has_some = false;
    for (const auto& parser : parsers_) {
      const std::optional<std::string> own = parser->habits();
      all.push_back(own ? nlohmann::json(*own) : nlohmann::json());
      has_some |= own.has_value();
    }
    return has_some ? std::optional(all.dump()) : std::nullopt;
  }
  void follow(std::string_view habits) override {
    const nlohmann::json all = nlohmann::json::parse(habits);
    for (std::size_t part = 0; part < parsers_.size(); ++part) {
      if (all[part].is_string()) parsers_[part]->follow(all[part].get<std::string>());
    }
  }

  formats::ColumnSet unusual_columns() const override {
    formats::ColumnSet all = 0;
    for (std::size_t part = 0; part < parsers_.size(); ++part)
      all |= parsers_[part]->unusual_columns() << column_of(part);
    return all;
  }
  void presume_nothing_in(formats::ColumnSet columns) override {
    for (std::size_t part = 0; part < parsers_.size(); ++part)
      parsers_[part]->presume_nothing_in(columns >> column_of(part));
  }

  std::string read_as_for(RawValue raw, std::string_view stored) override {
    if (stored.empty()) return {};
    nlohmann::json all;
    std::string problem;
    for_each_part(raw, problem, [&](std::size_t part, RawValue own) {
      if (read_as_keys_[part].empty()) return;
      const std::string name = parsers_[part]->read_as_for(own, part_of(stored, part));
      if (!name.empty()) all[read_as_keys_[part]] = nlohmann::json::parse(name);
    });
    return all.empty() ? "" : all.dump();
  }

 private:
  static std::size_t column_of(std::size_t part) {
    return part % std::numeric_limits<formats::ColumnSet>::digits;
  }

  // Returns false unless it is an object of names, or the name for a plain value, which a rule may call
  // `value`.
  bool take_read_as(std::string_view text) {
    read_as_ = nullptr;
    if (text.starts_with('{')) {
      read_as_ = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    } else if (!text.empty()) {
      if (std::ranges::count(rule_->fields, "value") == 0) return false;
      read_as_["value"] = text;
    }
    const auto is_a_name = [](const nlohmann::json& name) { return name.is_string() || name.is_null(); };
    return read_as_.is_null() || (read_as_.is_object() && std::ranges::all_of(read_as_, is_a_name));
  }

  std::string_view read_as_of(std::size_t part) const {
    const auto name = read_as_keys_[part].empty() ? read_as_.end() : read_as_.find(read_as_keys_[part]);
    return name == read_as_.end() || name->is_null() ? std::string_view()
                                                     : name->get_ref<const std::string&>();
  }

  // Stops at the first problem, and names the field in it.
  template <typename Visit>
  void for_each_part(RawValue raw, std::string& problem, const Visit& visit) {
    if (raw.kind == Kind::absent) return;
    if (raw.kind != Kind::other || !raw.text.starts_with('{')) {
      problem = fmt::format("a rule's value is an object of its fields, not {}", excerpt(raw.text));
      return;
    }
    if (!take_read_as(raw.read_as)) {
      problem = fmt::format(R"(under a rule, read_as is an object such as {{"born":"dmy"}}, not {})",
                            excerpt(raw.read_as));
      return;
    }
    const std::vector<RawValue>& values = fields_.read(raw.text);
    for (std::size_t number = 0; number < parsers_.size(); ++number) {
      const std::vector<std::size_t>& fields = rule_->parts[number].fields;
      RawValue own = fields.size() == 1
                         ? values[fields[0]]
                         : joined(fields, values, rule_->parts[number].is_only_scored, problem);
      own.read_as = read_as_of(number);
      if (problem.empty()) visit(number, own);
      if (rule_->parts[number].is_only_scored && !parsers_[number]->is_in_doubt()) problem.clear();
      if (problem.empty()) continue;
      std::vector<std::string> names;
      for (const std::size_t field : fields) names.push_back(excerpt(rule_->fields[field]));
      problem = fmt::format("in {}, {}", fmt::join(names, " and "), problem);
      return;
    }
  }

  RawValue joined(std::span<const std::size_t> fields, const std::vector<RawValue>& values, bool takes_arrays,
                  std::string& problem) {
    joined_.clear();
    for (const std::size_t field : fields) {
      if (values[field].kind == Kind::other && !takes_arrays)
        problem = fmt::format("only texts and numbers can be joined, not {}", excerpt(values[field].text));
      if (values[field].kind != Kind::absent) append_part(joined_, values[field].text);
    }
    return {Kind::text, joined_};
  }

  template <typename Parse>
  ParsedValue assemble(RawValue raw, std::string& problem, const Parse& parse_part) {
    value_.assign(1, 0);
    for_each_part(raw, problem, [&](std::size_t part, RawValue own) {
      std::string_view bytes = parse_part(part, own).value;
      if (!problem.empty()) bytes = {};
      put_bytes(value_, bytes);
      is_filled_[part] = !bytes.empty();
    });
    if (raw.kind == Kind::absent || !problem.empty()) return {};
    const std::string_view original = gives_originals_ ? raw.text : "";
    if (holds_if_filled_clauses(Truth::yes) == Truth::yes && passes_own_score()) return {value_, original};
    if (holds_if_filled_clauses(Truth::maybe) == Truth::no) return {{}, original};
    value_.front() |= kSolitary;
    return {value_, original};
  }

  bool passes_own_score() {
    if (!rule_->score) return true;
    judge_.set_query(value_);
    judge_.set_other(value_);
    return judge_.scorer().margin(0) >= 0;
  }

  // A clause whose part is blank in this row comes out the same whatever the other row has.
  Truth holds_if_filled_clauses(Truth hold) const {
    return Rule::evaluate(rule_->root, [&](std::size_t number) {
      const Rule::Clause& clause = rule_->clauses[number];
      return is_filled_[clause.part] ? hold : truth_if(clause.blank_matches);
    });
  }

  std::shared_ptr<const Rule> rule_;
  bool gives_originals_;
  FieldReader fields_{*rule_};
  Judge judge_{*rule_};
  std::vector<std::unique_ptr<ValueParser>> parsers_;  // for each part
  std::vector<std::string> read_as_keys_ = read_as_keys(*rule_);
  nlohmann::json read_as_;  // of the row at hand
  std::vector<bool> is_filled_;
  std::string joined_;
  std::string value_;
};

}  // namespace

std::unique_ptr<ValueParser> make_parser(const Settings& settings, bool gives_originals) {
  return std::make_unique<RuleParser>(settings, gives_originals);
}

}  // namespace nearjoin::index::rules
