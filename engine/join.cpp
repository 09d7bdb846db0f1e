// The verb join, and plan, which predicts what it would cost.

#include <fmt/format.h>

#include "engine/answers.h"
#include "engine/corpus.h"
#include "engine/explainer.h"
#include "engine/selecting.h"
#include "engine/verbs.h"
#include "index/join/one_shot.h"
#include "index/meta/across.h"
#include "index/schemes/planner.h"

namespace nearjoin::engine {
namespace {

// The rows of each input, all read at the width of the widest hash.
std::vector<index::Input> read_inputs(Call& call) {
  std::vector<JoinReading> readings;
  for (std::size_t i = 0; i < call.inputs; ++i) readings.emplace_back(call, i);
  std::vector<Corpus> corpora;
  for (std::size_t i = 0; i < call.inputs; ++i)
    corpora.emplace_back(call, call.open_files(i, readings[i].options), readings[i].options, i);
  Corpus::check_alike(corpora, readings[0].settings);
  std::vector<index::Input> inputs;
  inputs.reserve(corpora.size());
  for (Corpus& corpus : corpora) inputs.push_back(std::move(corpus.input));
  if (const auto field = call.options.text("across")) {
    for (const index::Input& input : inputs) index::require_across(*field, input.rows);
  }
  return inputs;
}

// Returns how many pairs of distinct values there are.
std::uint64_t write_counted_cost(Call& call, const index::CountedCost& counted) {
  auto [cost, pairs] = counted;
  cost.algorithm = cost.algorithm_that_runs();
  formats::JsonWriter json(call.out);
  write_cost(json.begin_object(), cost);
  write_fallback(json, cost);
  json.key("pairs").number(pairs).end_object().end_line();
  return pairs;
}

}  // namespace

void join(Call& call) {
  const bool wants_cost = call.options.value("output") == "cost";
  if (wants_cost && call.inputs > 1) refuse("⟦output=cost⟧ takes one input");
  if (wants_cost && call.options.text("across")) refuse("'⟦across⟧' applies only with ⟦output=pairs⟧");
  std::vector<index::Input> inputs = read_inputs(call);
  const index::Settings& settings = inputs[0].settings;
  const bool explains = !wants_cost && wants_clauses(call.options, settings);
  if (explains) {
    for (index::Input& input : inputs) input.rows = with_values_in_ids(std::move(input.rows));
  }
  std::string rows = counted(inputs[0].rows.count, "row");

  call.stage("comparing");
  const auto wanted = [&] {
    return (call.inputs == 1 ? index::memory_to_join : index::memory_to_index)(settings, inputs[0].rows);
  };
  const index::OneShot one_shot{settings, call.memory_for_join(wanted), call.context};
  std::uint64_t pairs = 0;
  const auto begin_pairs = [&] {
    return explains ? stream_explained_pairs(call.begin_rows(), settings, take_apart, take_apart, &pairs)
                    : stream_pairs(call.begin_rows(), settings, &pairs);
  };
  if (wants_cost) {
    pairs = write_counted_cost(call, one_shot.cost(inputs[0].rows));
  } else if (call.inputs == 1) {
    pairs_across(call.options, one_shot, inputs[0].rows, begin_pairs());
  } else {
    rows += " against " + counted(inputs[1].rows.count, "row");
    pairs_across(call.options, one_shot, inputs[0].rows, inputs[1].rows, begin_pairs());
  }
  call.sum_up(fmt::format("{}: {}{}", rows, counted(pairs, "pair"), wants_cost ? " of distinct values" : ""));
}

void plan(Call& call) {
  const index::Forecast predicted = index::forecast(
      settings_from(call.options), {index::Use::one_shot, call.options.count("records"), Values{}});
  if (!call.options.is_true("csv")) return write_forecast(predicted, call.out);

  // A front end that has the option `csv` may ask for a table.
  formats::RowStream stream(call.begin_rows(), {"algorithm", "map", "communication", "comparisons",
                                                "reducers", "skyline", "chosen"});
  for (const index::Cost& cost : predicted.costs) {
    write_cost(stream.begin_row(), cost);
    stream.row()
        .key("skyline")
        .boolean(cost.skyline)
        .key("chosen")
        .boolean(cost.algorithm == predicted.chosen);
    stream.end_row();
  }
}

}  // namespace nearjoin::engine
