#include <algorithm>
#include <array>

#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/remote.h"

namespace nearjoin::cli {
namespace {

Options parameters() {
  return Options{{"value", "VALUE", "The same as the argument"},
                 {"id", "ID", "Look for what matches this record"},
                 kRadiusOverride,
                 kSimilarityOverride,
                 {"k", "N", "The N nearest, at any distance unless a threshold is given too"},
                 {"limit", "N", "The most matches to list; by default 100"},
                 kIncludeOption,
                 {"explain", "", "Add what the search cost"}} +
         row_options();
}

void search(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const auto value = arguments.operands.size() > 1 ? std::optional(arguments.operands[1]) : std::nullopt;
  const std::array ways{value, options.text("value"), options.text("id"), options.text("file")};
  if (std::ranges::count(ways, true, &std::optional<std::string>::has_value) != 1)
    refuse_usage("give one of a value, --id and --file");

  const auto file = value == "-" ? value : options.text("file");
  client::Request request = request_to(arguments, file ? "POST" : "GET", {"search"}, parameters());
  if (file) {
    Terminal terminal;
    attach_file(request, *file, options, terminal);
    return relay_rows(arguments, request, "answer", terminal);
  }
  if (options.is_true("csv")) refuse_usage("--csv is for the answers to --file");
  if (value) request.parameters.emplace_back("value", *value);
  relay(arguments, request);
}

}  // namespace

Command search_command() {
  return {
      .name = "search",
      .summary = "Print the records that match a value, a record or each row of a file",
      .examples = R"(  nearjoin search photos 8f373714acfcf4d1
  nearjoin search people --id ann@example.com --k 5 --include value
  nearjoin search photos --file new-hashes.txt --radius 6)",
      .operands = {kNameOperand,
                   {"VALUE", "What to look for; - reads rows from standard input", Operand::Count::optional}},
      .options = Options{{"file", "FILE", "Look for each of its rows"}} + parameters() + Options{kCsvOption} +
                 server_options(),
      .run = search};
}

}  // namespace nearjoin::cli
