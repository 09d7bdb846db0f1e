#include <fmt/format.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "engine/answers.h"
#include "engine/explainer.h"
#include "engine/match/job.h"
#include "engine/reading.h"
#include "engine/selecting.h"
#include "engine/verbs.h"
#include "index/matching/row_parser.h"

namespace nearjoin::engine {
namespace matching {
namespace {

using formats::WholeTable;

// The rest of the work takes about this many times what the tables do.
constexpr std::uint64_t kMemoryForATable = 3;

// Learning takes up to six times as much again, until its sample of pairs is full.
std::uint64_t memory_for_tables(std::uint64_t memory) {
  constexpr std::uint64_t kFullSample = std::uint64_t{24} << 20;
  return std::max(memory / (kMemoryForATable + 7),
                  (memory - std::min(memory, kFullSample)) / (kMemoryForATable + 1));
}

WholeTable read_table(const Text& text, std::uint64_t memory) {
  WholeTable table;
  text.read("reading", [&](const formats::ReadAt& bytes) {
    table = formats::read_whole_table(bytes, text.options, [&](std::uint64_t taken) {
      stop_if_cancelled();
      if (taken <= memory) return;
      throw Error(ErrorCode::too_costly, "match holds its rows in memory, and these do not fit; " +
                                             remedy(Remedy::allow_more_memory));
    });
  });
  return table;
}

void check_options(const Call& call, std::string_view output) {
  const Parameters& options = call.options;
  if (call.inputs == 1 && (options.text("map") || options.is_true("many")))
    refuse("⟦map⟧ and ⟦many⟧ are for two tables");
  if (call.inputs > 1 && (output == "merged" || output == "kept"))
    refuse(fmt::format("⟦output={}⟧ is for one table", output));
  if (call.has_attachment("truth") != (output == "accuracy"))
    refuse("⟦output=accuracy⟧ and ⟦truth⟧ go together");
  if (options.text("limit") && output != "review") refuse("'⟦limit⟧' applies only with ⟦output=review⟧");
  if (options.is_true("explain") && output != "pairs") refuse("'⟦explain⟧' applies only with ⟦output=pairs⟧");
  if (options.text("value_field") && options.text("fields")) refuse("give either ⟦fields⟧ or ⟦value_field⟧");
}

std::vector<index::matching::NamePair> map_from(const Parameters& options) {
  std::vector<index::matching::NamePair> map;
  for (const std::string& item : options.list("map")) {
    const std::vector<std::string_view> names = split(item, ':');
    if (names.size() != 2)
      refuse(fmt::format("⟦map⟧ lists pairs of columns such as title:name, not {}", excerpt(item)));
    map.emplace_back(trimmed(names[0]), trimmed(names[1]));
  }
  return map;
}

// A name may have a comma in it.
std::vector<std::string> fields_in(const Parameters& options, const char* option, const WholeTable& table) {
  const std::optional<std::string> given = options.text(option);
  return given && table.find(*given) ? std::vector{*given} : options.list(option);
}

std::optional<nlohmann::json> given_rule(Call& call) {
  const nlohmann::json settings = given_or_borrowed_settings(call);
  if (!settings.contains("rule") && !call.options.text("like")) {
    if (settings.contains("date_order") || settings.contains("decimal"))
      refuse("⟦date_order⟧ and ⟦decimal⟧ are for the clauses of a ⟦rule⟧; without one, the columns tell");
    return std::nullopt;
  }
  if (!settings.contains("rule")) refuse("⟦like⟧ must name a collection that has a rule");
  if (call.options.text("fields")) refuse("a rule names its own fields, so leave out ⟦fields⟧");
  return settings["rule"];
}

// Within one table, these are all the pairs of each entity.
void write_pairs(const Job& job, const Result& result) {
  const bool explains = job.call.options.is_true("explain");
  index::matching::RowParser parser(job.sheet, job.settings);
  if (explains) parser.learn_habits();
  const LookUp look_up = [&](std::string_view row) {
    const std::size_t number = std::stoul(std::string(row));
    return IdAndValue{job.sheet.id(number), std::string(parser.parse(number))};
  };
  const index::PairSink sink =
      explains ? stream_explained_pairs(job.call.begin_rows(), job.settings, look_up, look_up)
               : stream_pairs(job.call.begin_rows(), job.settings);
  const auto write = [&](const RowPair& pair) {
    stop_if_cancelled();
    explains ? sink(std::to_string(pair.a), std::to_string(pair.b), pair.distance)
             : sink(job.sheet.id(pair.a), job.sheet.id(pair.b), pair.distance);
  };
  std::ranges::for_each(result.partners, write);
  const ListsByKey members(result.entities, result.entities.size());
  for (std::uint32_t b = 0; b < result.entities.size(); ++b) {
    for (auto a = members.of(result.entities[b]).begin(); *a < b; ++a)
      write({*a, b, job.comparison.distance(*a, b)});
  }
}

std::string describe_columns(const Job& job, std::span<const index::matching::LeftOut> left_out) {
  constexpr std::size_t kMostLeftOut = 8;
  const index::Rule& rule = *job.settings.rule.rule;
  std::string lines;
  for (std::size_t i = 0; rule.score && i < rule.score->items.size(); ++i) {
    const index::Scorecard::Item& item = rule.score->items[i];
    const index::Rule::Clause& clause = rule.clauses[item.clause];
    const std::vector<std::size_t>& fields = rule.parts[clause.part].fields;
    std::string name = fields.size() > 1 ? "the whole row" : rule.fields[fields[0]];
    const WholeTable::Column* below =
        fields.size() > 1 ? nullptr : job.sheet.below(*job.sheet.first().find(name));
    if (below != nullptr && below->name != name) name += ':' + below->name;
    const auto bits = [](std::int64_t weight) {
      return static_cast<double>(weight) / index::Rule::kUnitWeight;
    };
    lines += fmt::format("  {:<20} by {:<12} {:+5.1f} if the same, {:+5.1f} if not\n", name,
                         clause.settings.metric->name, bits(item.curve.front().weight),
                         bits(item.curve.back().weight));
  }
  for (const auto& [column, reason] : left_out.first(std::min(left_out.size(), kMostLeftOut)))
    lines += fmt::format("  {:<20} is left out, since {}\n", column, reason);
  if (left_out.size() > kMostLeftOut)
    lines += fmt::format("  {} more are left out\n", left_out.size() - kMostLeftOut);
  return lines;
}

std::string describe_result(const Job& job, const Result& result) {
  const std::string rows = counted(job.sheet.first().size(), "row");
  if (job.has_two_tables())
    return fmt::format("{} against {}: {}", rows, counted(job.sheet.second()->size(), "row"),
                       counted(result.partners.size(), "pair"));
  std::size_t entities = 0;
  for (std::size_t row = 0; row < result.entities.size(); ++row)
    entities += result.entities[row] == row ? 1 : 0;
  return fmt::format("{}: {} {}", rows, fmt::group_digits(entities), entities == 1 ? "entity" : "entities");
}

index::matching::Learnt rule_for(Call& call, const Sheet& sheet, const index::matching::Lesson& lesson) {
  if (sheet.first().size() == 0)
    throw Error(ErrorCode::bad_value, "there is nothing to match: the table has no rows");
  if (sheet.second() != nullptr && sheet.second()->size() == 0)
    throw Error(ErrorCode::bad_value, "there is nothing to match: the other table has no rows");
  call.stage("learning");
  return index::matching::learn_rule(sheet, lesson);
}

void answer(Job& job, std::string_view output, const std::optional<WholeTable>& truth,
            std::span<const index::matching::LeftOut> left_out) {
  const Result result = job.result_within(job.comparison.furthest());
  job.call.stage("writing");
  if (output == "marked") write_marked(job, result);
  if (output == "merged") write_merged(job, result);
  if (output == "kept") write_kept(job, result);
  if (output == "pairs") write_pairs(job, result);
  if (output == "accuracy") write_accuracy(job, result, *truth);
  if (output == "review")
    write_review(job, doubtful_pairs(job, result, job.call.options.count("limit"), INFINITY));

  const std::size_t doubtful =
      job.settings.rule.rule->score ? doubtful_pairs(job, result, SIZE_MAX, kDoubtfulBits).size() : 0;
  job.call.sum_up(fmt::format("{}{}, and {}", describe_columns(job, left_out), describe_result(job, result),
                              counted(doubtful, "doubtful pair")));
  if (doubtful > 0 && output != "review") job.call.suggest("to review them", "output", "review");
}

}  // namespace

Result Job::result_within(index::Distance furthest) const {
  if (has_two_tables()) return {.partners = comparison.partners(furthest, call.options.is_true("many"))};
  return {.entities = comparison.entities(furthest, cohesion)};
}

WholeTable read_attachment(Call& call, const std::string& option, std::uint64_t memory) {
  return read_table(Text::attached(call, option), memory);
}

std::string similarity_text(index::Distance distance) {
  return fmt::to_string(static_cast<double>(distance.denominator - distance.numerator) /
                        static_cast<double>(distance.denominator));
}

}  // namespace matching

void match(Call& call) {
  using namespace matching;
  const std::string output = call.options.value("output");
  check_options(call, output);
  const index::Cohesion cohesion = cohesion_from(call.options);
  std::vector<index::matching::NamePair> map = map_from(call.options);
  const std::optional<nlohmann::json> rule = given_rule(call);
  std::optional<index::Settings> settings;
  if (rule) settings = index::matching::settings_of_rule(*rule);

  std::vector<Text> texts;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < call.inputs; ++i) {
    formats::InputOptions options = input_options_from(call.options, i);
    options.value_field.reset();
    // A collection's records owe nothing to how the first table is read.
    if (i > 0 && call.options.text("with")) options = {.id_field = call.options.text("other_id_field")};
    Text& text = texts.emplace_back(call, options, i);
    bytes += text.source.size;
    // A file whose name promises lines may hold a table.
    if (!options.format && text.options.format == formats::Format::lines) text.options.format.reset();
  }
  // It cannot ask again, so it asks for enough to hold tiny cells and many pairs too.
  const std::uint64_t memory = call.memory_for_join([&] { return 400 * bytes + (64 << 20); });
  std::uint64_t for_tables = memory_for_tables(memory);
  std::vector<WholeTable> tables;
  for (const Text& text : texts)
    for_tables -= std::min(for_tables, tables.emplace_back(read_table(text, for_tables)).memory());

  // To name one field for each table is to pair the two.
  index::matching::Lesson lesson{
      .fields = fields_in(call.options, call.options.text("fields") ? "fields" : "value_field", tables[0]),
      .is_one_to_one = !call.options.is_true("many")};
  const std::vector<std::string> others = fields_in(call.options, "other_value_field", tables.back());
  if (!others.empty() && lesson.fields.size() != 1 && lesson.fields.size() != others.size())
    refuse("⟦other_value_field⟧ needs ⟦value_field⟧, with one column or as many");
  for (std::size_t i = 0; i < others.size(); ++i)
    map.emplace_back(lesson.fields[i % lesson.fields.size()], others[i]);
  const Sheet sheet = tables.size() == 1 ? Sheet(tables[0]) : Sheet(tables[0], tables[1], map);
  if (call.has_attachment("labels"))
    lesson.labels = labels_in(read_attachment(call, "labels", for_tables), sheet);
  std::optional<WholeTable> truth;
  if (output == "accuracy") truth = read_attachment(call, "truth", for_tables);

  const index::matching::Learnt learnt =
      rule ? index::matching::Learnt{*rule} : rule_for(call, sheet, lesson);
  if (!settings) settings = index::matching::settings_of_rule(learnt.rule);
  if (output == "rule") return call.out.append(rule_for_reading(learnt.rule));

  call.stage("comparing");
  // A review must have pairs to show, even where all are clear.
  const bool is_small = sheet.size() <= 10'000;
  const double slack = output == "review" && is_small               ? 1000
                       : output == "review" || output == "accuracy" ? 8
                                                                    : kDoubtfulBits;
  Comparison comparison(sheet, *settings, lesson.labels, slack,
                        memory / (kMemoryForATable + 1) * kMemoryForATable, call.context);
  Job job{call, sheet, *settings, lesson.labels, comparison, cohesion};
  answer(job, output, truth, learnt.left_out);
}

}  // namespace nearjoin::engine
