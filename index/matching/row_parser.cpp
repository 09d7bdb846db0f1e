#include "index/matching/row_parser.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/row/cell_screen.h"
#include "index/metrics/registry.h"
#include "index/rules/rule.h"

namespace nearjoin::index::matching {

RowParser::RowParser(const Sheet& sheet, const Settings& settings)
    : sheet_(sheet),
      settings_(settings),
      parser_(settings.metric->parser(settings, /*gives_originals=*/false)) {
  for (const std::string& field : settings.rule.fields) {
    auto& [name, column] = members_.emplace_back("", sheet.first().require(field, "rule"));
    append_json_string(name, field);
  }
  const auto is_paired = [&](const auto& member) { return sheet.below(member.second) != nullptr; };
  if (sheet.second() != nullptr && sheet.second()->size() > 0 && std::ranges::none_of(members_, is_paired))
    throw Error(ErrorCode::bad_value,
                "the other table has none of the rule's fields; pair its columns with ⟦map⟧, or give an "
                "export as NDJSON");
}

formats::RawValue RowParser::object_of(std::size_t row) {
  if (row % 256 == 0) stop_if_cancelled();
  const bool is_table =
      formats::is_table((sheet_.is_in_first(row) ? sheet_.first() : *sheet_.second()).format);
  object_.clear();
  read_as_.clear();
  for (const auto& [name, column] : members_) {
    const std::string_view cell = sheet_.cell(column, row);
    if (is_table) formats::check_not_rounded(cell, problem_);
    object_.append(1, object_.empty() ? '{' : ',').append(name).push_back(':');
    sheet_.is_list(column, row) ? void(object_ += cell) : append_json_string(object_, cell);
    if (const std::string_view read_as = sheet_.read_as(column, row); !read_as.empty())
      append_json_string(read_as_.append(1, read_as_.empty() ? '{' : ',').append(name) += ':', read_as);
  }
  refuse_if_bad(row);
  if (!read_as_.empty()) read_as_ += '}';
  return {formats::RawValue::Kind::other, object_ += '}', read_as_};
}

void RowParser::refuse_if_bad(std::size_t row) const {
  if (!problem_.empty())
    refuse_line(sheet_.line(row), (sheet_.is_in_first(row) ? "" : "of the other table, ") + problem_);
}

void RowParser::learn_habits() {
  const auto has_habits = [](const Rule::Clause& clause) {
    const Settings& own = clause.settings;
    return (own.metric == &kDate && own.date_order == DateOrder::unknown) ||
           (own.metric == &kNumeric && own.decimal_mark == DecimalMark::unknown);
  };
  if (std::ranges::none_of(settings_.rule.rule->clauses, has_habits)) return;
  for (std::size_t row = 0; row < sheet_.size(); ++row) {
    parser_->check(object_of(row), problem_);
    refuse_if_bad(row);
  }
  habits_ = parser_->habits();
  if (habits_) parser_->follow(*habits_);
}

std::string_view RowParser::parse(std::size_t row) {
  const std::string_view value = parser_->parse(object_of(row), problem_).value;
  refuse_if_bad(row);
  return value;
}

RowValues RowParser::parse_all(std::span<const std::uint32_t> rows) const {
  constexpr std::size_t kPartRows = RowValues::kPartRows;
  RowValues values;
  values.parts_.resize((rows.size() + kPartRows - 1) / kPartRows);
  std::vector<std::exception_ptr> refusals(values.parts_.size());
  for_each_slice(values.parts_.size(), [&](std::size_t begin, std::size_t end) {
    RowParser own(sheet_, settings_);
    if (habits_) own.parser_->follow(*habits_);
    Values part;  // is copied, so that its spare room is not kept
    try {
      for (std::size_t number = begin; number < end; ++number) {
        part.clear();
        for (const std::uint32_t row : rows.subspan(number * kPartRows) | std::views::take(kPartRows))
          part.push_back(own.parse(row));
        values.parts_[number] = part;
      }
    } catch (const Error&) {
      refusals[begin] = std::current_exception();
    }
  });
  for (const std::exception_ptr& refusal : refusals) {
    if (refusal) std::rethrow_exception(refusal);
  }
  return values;
}

Settings settings_of_rule(const nlohmann::json& rule) { return settings_from_json({{"rule", rule}}); }

}  // namespace nearjoin::index::matching
