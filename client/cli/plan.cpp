#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/terminal.h"
#include "engine/fields.h"
#include "engine/join_answers.h"

namespace nearjoin::cli {
namespace {

void write_table(const index::Forecast& predicted, formats::OutputBuffer& out) {
  formats::RowStream stream({out, /*csv=*/true}, {"algorithm", "map", "communication", "comparisons",
                                                  "reducers", "skyline", "chosen"});
  for (const index::Cost& cost : predicted.costs) {
    engine::write_cost(stream.begin_row(), cost);
    stream.row()
        .key("skyline")
        .boolean(cost.skyline)
        .key("chosen")
        .boolean(cost.algorithm == predicted.chosen);
    stream.end_row();
  }
}

void plan(const Arguments& arguments) {
  const index::Forecast predicted = engine::forecast_from(arguments.options);
  Terminal terminal;
  (arguments.options.is_true("csv") ? write_table : engine::write_forecast)(predicted, terminal.out());
  terminal.out().drain();
}

}  // namespace

Command plan_command() {
  return {.name = "plan",
          .summary = "Predict what each algorithm would cost for a join",
          .examples = R"(  nearjoin plan --records 1000000 --radius 3
  nearjoin plan --records 10000000000 --bits 256 --radius 8 --reducers 10000 --csv)",
          .options = Options{{"records", "N", "How many values are to be joined"}} + settings_options() +
                     Options{kReducersOption, kCsvOption},
          .run = plan};
}

}  // namespace nearjoin::cli
