// A review goes out as a table of doubtful pairs, and comes back as labels.

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.h"
#include "engine/match/job.h"
#include "engine/match/row_names.h"
#include "formats/row/cell_screen.h"
#include "formats/write/table_writer.h"

namespace nearjoin::engine::matching {
namespace {

double as_number(index::Distance distance) {
  return static_cast<double>(distance.numerator) / static_cast<double>(distance.denominator);
}

// Gives nothing for a pair that was skipped, and for the header of a review that was appended to another.
std::optional<bool> answer_in(std::string_view cell, std::uint64_t line) {
  const std::string answer = ascii_lower(fully_trimmed(cell));
  if (formats::is_among({"yes", "y", "true", "1"}, answer)) return true;
  if (formats::is_among({"no", "n", "false", "0"}, answer)) return false;
  if (answer.empty() || answer == "skip" || answer == "same") return std::nullopt;
  refuse_line(line, fmt::format("in ⟦labels⟧, same must be yes, no or blank, not {}", excerpt(cell)));
}

}  // namespace

std::vector<Label> labels_in(const formats::WholeTable& review, const Sheet& sheet) {
  if (review.size() == 0) return {};
  if (!review.find("a") || !review.find("b") || !review.find("same"))
    throw Error(ErrorCode::bad_value,
                "⟦labels⟧ must be a table with the columns a, b and same, as ⟦output=review⟧ gives it");
  const auto column = [&](const char* name) -> const auto& { return review.columns[*review.find(name)]; };
  const RowNames rows(sheet);
  std::map<std::pair<std::uint32_t, std::uint32_t>, Label> labels;
  for (std::size_t i = 0; i < review.size(); ++i) {
    const std::uint64_t line = review.lines[i];
    const std::optional<bool> answer = answer_in(column("same")[i], line);
    if (!answer) continue;
    const auto [a, b] = std::minmax({rows.find(column("a").cells[i], false, "labels", line),
                                     rows.find(column("b").cells[i], true, "labels", line)});
    if (a == b) refuse_line(line, "⟦labels⟧ pairs a row with itself");
    const Label& first = labels.emplace(std::pair(a, b), Label{a, b, *answer, line}).first->second;
    if (first.is_same != *answer)
      refuse_line(line, fmt::format("⟦labels⟧ gives this pair the other answer on line {}", first.line));
  }
  std::vector<Label> listed;
  for (const auto& [pair, label] : labels) listed.push_back(label);
  return listed;
}

std::vector<RowPair> doubtful_pairs(const Job& job, const Result& result, std::size_t limit,
                                    double within_bits) {
  const double bar = as_number(job.comparison.furthest());
  const double reach = std::isinf(within_bits)
                           ? 1
                           : bar - as_number(index::rules::distance_of_margin(
                                       std::llround(within_bits * index::Rule::kUnitWeight)));
  const auto doubt = [&](const RowPair& pair) { return std::abs(as_number(pair.distance) - bar); };
  std::vector<RowPair> pairs =
      job.has_two_tables() ? job.result_within({1}).partners : job.comparison.pairs();
  std::erase_if(pairs, [&](const RowPair& pair) { return doubt(pair) > reach; });
  std::ranges::stable_sort(pairs, {}, doubt);

  // One pair speaks for two entities. Within an entity, only a pair that is all that holds a row to it is in
  // doubt.
  const auto entity_of = [&](std::uint32_t row) { return job.has_two_tables() ? row : result.entities[row]; };
  const auto nearest = job.has_two_tables() ? std::vector<std::optional<index::Distance>>()
                                            : job.comparison.nearest_within(result.entities);
  std::set<std::pair<std::uint32_t, std::uint32_t>> settled;
  for (const Label& label : job.labels) settled.insert(std::minmax({entity_of(label.a), entity_of(label.b)}));
  std::vector<RowPair> chosen;
  for (auto pair = pairs.begin(); pair != pairs.end() && chosen.size() < limit; ++pair) {
    const std::pair entities = std::minmax({entity_of(pair->a), entity_of(pair->b)});
    const bool matters = entities.first != entities.second || nearest[pair->a] == pair->distance ||
                         nearest[pair->b] == pair->distance;
    if (matters && settled.insert(entities).second) chosen.push_back(*pair);
  }
  return chosen;
}

void write_review(const Job& job, std::span<const RowPair> pairs) {
  formats::Framing framing{.content_type = "text/csv; charset=utf-8"};
  job.call.begin_kept_rows(framing);
  // The spreadsheet that wrote the table will want its semicolons, and a mark to take the text for UTF-8.
  const formats::WholeTable& first = job.sheet.first();
  if (!first.framing.charset.empty() || first.framing.opening.starts_with(kByteOrderMark))
    job.call.out.append(kByteOrderMark);
  formats::TableWriter table(first.delimiter == ';' ? ';' : ',', "\r\n");
  for (const char* name : {"a", "b", "same", "score"}) table.add(name);
  std::vector<std::size_t> columns;
  for (const std::string& field : job.settings.rule.fields) columns.push_back(*first.find(field));
  std::ranges::sort(columns);
  for (const std::size_t column : columns) {
    for (const char* side : {"a_", "b_"}) table.add(side + first.columns[column].name);
  }
  job.call.out.append(table.end_row());
  const RowNames names(job.sheet);
  for (const auto& [a, b, distance] : pairs) {
    table.add_as_text(names.of(a)).add_as_text(names.of(b)).add("").add(similarity_text(distance));
    for (const std::size_t column : columns)
      table.add_as_text(job.sheet.cell(column, a)).add_as_text(job.sheet.cell(column, b));
    job.call.out.append(table.end_row());
  }
}

}  // namespace nearjoin::engine::matching
