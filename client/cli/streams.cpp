// The subcommands that print one of a collection's streams.

#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/remote.h"

namespace nearjoin::cli {
namespace {

// Completes a command whose options so far are the route's parameters.
Command printing(const std::string& route, std::string_view noun, Command command) {
  command.run = [route, noun, parameters = command.options](const Arguments& arguments) {
    Terminal terminal;
    relay_rows(arguments, request_to(arguments, "GET", {route}, parameters), noun, terminal);
  };
  command.operands = {kNameOperand};
  command.options = command.options + Options{kCsvOption} + server_options();
  return command;
}

}  // namespace

Command pairs_command() {
  return printing(
      "pairs", "pair",
      {.name = "pairs",
       .summary = "Print the matching pairs in a collection, or across two",
       .examples =
           "  nearjoin pairs photos --csv > pairs.csv\n  nearjoin pairs photos --with uploads --radius 2",
       .options = {
           kRadiusOverride, kSimilarityOverride, {"with", "OTHER", "The collection that b is from"}}});
}

Command groups_command() {
  return printing("groups", "group",
                  {.name = "groups",
                   .summary = "Print the groups that pairs and links form",
                   .examples = "  nearjoin groups photos"});
}

Command export_command() {
  return printing(
      "records", "record",
      {.name = "export",
       .summary = "Print a collection's records, oldest first",
       .examples =
           "  nearjoin export photos > photos.jsonl\n  nearjoin export photos | nearjoin add copy -"});
}

}  // namespace nearjoin::cli
