#include <fmt/format.h>

#include <array>

#include "client/cli/commands.h"
#include "client/cli/input_file.h"
#include "client/cli/options.h"
#include "engine/join_answers.h"
#include "index/join/cross_join.h"
#include "index/model/values.h"

namespace nearjoin::cli {
namespace {

// Each takes the place of one of row_options() for the second file.
Options other_options() {
  return {
      {"other_format", "NAME", "--format for OTHER. Each of these is by default as for FILE"},
      {"other_value_field", "NAMES", "--value-field for OTHER"},
      {"other_id_field", "NAME", "--id-field for OTHER"},
      {"other_encoding", "NAME", "--encoding for OTHER"},
      {"other_charset", "NAME", "--charset for OTHER"},
      {"other_header", "LINE", "--header for OTHER"},
      {"other_missing", "LIST", "--missing for OTHER"},
      {"other_escape", "NAME", "--escape for OTHER"},
  };
}

engine::Parameters row_parameters_of_other(const engine::Parameters& options) {
  engine::Parameters chosen;
  for (const Option& option : row_options()) {
    const auto own = options.text(fmt::format("other_{}", option.name));
    if (const auto value = own ? own : options.text(option.name))
      chosen.add(std::string(option.name), *value);
  }
  return chosen;
}

// The rows of each file, all read at the width of the widest hash.
std::vector<index::Input> read_inputs(const Arguments& arguments, Terminal& terminal) {
  const std::array parameters{arguments.options, row_parameters_of_other(arguments.options)};
  std::array readings{engine::JoinInput(arguments.options, engine::input_options_from(parameters[0])),
                      engine::JoinInput(arguments.options, engine::input_options_from(parameters[1]))};
  std::vector<InputFile> files;
  std::vector<index::Input> inputs;
  unsigned widest = 0;
  for (std::size_t i = 0; i < arguments.operands.size(); ++i) {
    inputs.push_back(files.emplace_back(arguments.operands[i], parameters[i], terminal).check(readings[i]));
    if (!inputs[i].rows.sample.empty()) widest = std::max(widest, inputs[i].settings.bits);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (widest == 0 || inputs[i].settings.bits == widest) continue;
    readings[i].settings.bits = widest;
    readings[i].options.infer_bits = false;
    inputs[i] = files[i].check(readings[i]);
  }
  return inputs;
}

std::uint64_t write_pairs(const std::vector<index::Input>& inputs, bool csv, Terminal& terminal) {
  const index::Settings& settings = inputs[0].settings;
  const index::PairSink write = engine::stream_pairs({terminal.out(), csv}, settings.metric);
  std::uint64_t pairs = 0;
  const index::PairSink sink = [&](std::string_view a, std::string_view b, index::Distance distance) {
    write(a, b, distance);
    ++pairs;
  };
  const QueryContext context{.progress = std::bind_front(&Terminal::progress, &terminal)};
  if (inputs.size() == 1) {
    index::join_in_memory(settings, inputs[0].rows, context)->pairs(sink);
  } else {
    index::cross_join(settings, inputs[0].rows, inputs[1].rows, sink, context);
  }
  return pairs;
}

void join(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const bool wants_cost = options.choice("output", {"pairs", "cost"}) == "cost";
  const bool csv = options.is_true("csv");
  if (wants_cost && (csv || arguments.operands.size() > 1))
    refuse_usage("--output cost takes one file, and no --csv");
  if (std::ranges::count(arguments.operands, "-") > 1)
    refuse_usage("only one of the files can be standard input");
  for (const Option& option : other_options()) {
    if (options.text(option.name) && arguments.operands.size() < 2)
      refuse_usage("the options that start with --other- read a second file, and there is none");
  }

  Terminal terminal;
  const std::vector<index::Input> inputs = read_inputs(arguments, terminal);
  std::string rows = counted(inputs[0].rows.count, "row");
  if (inputs.size() > 1) rows += " against " + counted(inputs[1].rows.count, "row");

  terminal.stage("comparing");
  if (wants_cost) {
    const index::CountedCost cost = index::count_cost(inputs[0].settings, inputs[0].rows, {});
    engine::write_counted_cost(cost, terminal.out());
    terminal.finish(fmt::format("{}: {} of distinct values", rows, counted(cost.pairs, "pair")));
  } else {
    terminal.finish(fmt::format("{}: {}", rows, counted(write_pairs(inputs, csv, terminal), "pair")));
  }
}

}  // namespace

Command join_command() {
  return {
      .name = "join",
      .summary = "Print the matching pairs in a file, or across two",
      .examples = R"(  nearjoin join hashes.txt --radius 4
  nearjoin join ours.csv theirs.csv --value-field title --metric levenshtein --radius 2 --csv
  nearjoin join ours.csv theirs.jsonl --value-field name --other-value-field doc.title --metric osa --radius 1
  nearjoin join hashes.txt --radius 3 --algorithm splitting --output cost)",
      .operands = {kFileOperand,
                   {"OTHER", "A second file: in each pair, a is from FILE and b from this",
                    Operand::Count::optional}},
      .options =
          settings_options() + row_options() + other_options() +
          Options{
              {"output", "WHAT", "pairs (the default) or cost"}, kReducersOption, kCsvOption, kThreadsOption},
      .run = join};
}

}  // namespace nearjoin::cli
