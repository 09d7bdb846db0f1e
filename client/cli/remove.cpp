#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/remote.h"

namespace nearjoin::cli {
namespace {

Options file_parameters() {
  Options parameters = row_options();
  std::erase_if(parameters, [](const Option& option) {
    return option.name == "value_field" || option.name == "encoding" || option.name == "missing";
  });
  return parameters;
}

void remove(const Arguments& arguments) {
  const std::vector<std::string> ids(arguments.operands.begin() + 1, arguments.operands.end());
  const auto file = arguments.options.text("file");
  if (ids.empty() != file.has_value()) refuse_usage("give either ids or --file");

  const Remote remote(arguments.options);
  Terminal terminal;
  client::Request request = request_to(arguments, "POST", {"deletions"}, file_parameters());
  if (file || ids == std::vector<std::string>{"-"}) {
    attach_file(request, file.value_or("-"), arguments.options, terminal);
  } else {
    request.parameters = {{"format", "json"}};
    request.body = client::Rows::of_ids(ids).body;
  }
  remote.print(request, terminal);
}

}  // namespace

Command remove_command() {
  return {
      .name = "remove",
      .summary = "Delete records by id",
      .examples = R"(  nearjoin remove photos harbour.jpg orchard.jpg
  nearjoin remove people --file left.csv --id-field email)",
      .operands = {kNameOperand, {"ID", "Ids; - alone reads them from standard input", Operand::Count::any}},
      .options = Options{{"file", "FILE", "Ids: a line each, in a table or in JSON"}} + file_parameters() +
                 server_options(),
      .run = remove};
}

}  // namespace nearjoin::cli
