#include "client/cli/commands.h"
#include "client/cli/input_file.h"
#include "client/cli/options.h"

namespace nearjoin::cli {
namespace {

void inspect_file(const Arguments& arguments) {
  Terminal terminal;
  InputFile(arguments.operands[0], arguments.options, terminal)
      .inspect(engine::input_options_from(arguments.options));
  terminal.out().drain();
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .summary = "Print how a file is read, its columns, and settings to try",
          .examples = R"(  nearjoin inspect people.csv
  nearjoin inspect export.txt --header 3 --charset windows-1252)",
          .operands = {kFileOperand},
          .options = row_options(),
          .run = inspect_file};
}

}  // namespace nearjoin::cli
