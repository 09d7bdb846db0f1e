#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "client/cli/commands.h"
#include "client/cli/complaint.h"
#include "client/cli/options.h"
#include "client/cli/remote.h"

namespace nearjoin::cli {
namespace {

Options parameters() {
  return row_options() +
         Options{{"on_match", "WHAT", "store (the default) or skip a row that matches a record"},
                 {"on_error", "WHAT", "A bad row makes it reject (the default) the file, or skip the row"},
                 {"results", "WHICH", "The rows to report: matched (the default), all or none"},
                 {"limit", "N", "The most matches to list for a row; by default 10"},
                 kIncludeOption};
}

// The answer may be of any length, but its counts come before its lists.
nlohmann::json counts_in(const std::string& start) {
  return nlohmann::json::parse(start.substr(0, start.find(R"(,"errors")")) + '}', nullptr,
                               /*allow_exceptions=*/false);
}

std::string summary_of(const nlohmann::json& counts) {
  std::string summary = counted(counts.value("stored", std::uint64_t{0}), "row") + " stored";
  for (const char* name : {"replaced", "matched", "unchanged", "skipped", "empty", "failed"}) {
    if (const auto count = counts.value(name, std::uint64_t{0}))
      summary += fmt::format(", {} {}", fmt::group_digits(count), name);
  }
  return summary;
}

void add(const Arguments& arguments) {
  constexpr std::size_t kStartBytes = 512;
  const Remote remote(arguments.options);
  Terminal terminal;
  client::Request request = request_to(arguments, "POST", {"records"}, parameters());
  attach_file(request, arguments.operands[1], arguments.options, terminal);
  std::string start;
  remote.print(request, terminal,
               [&](std::string_view part) { start += part.substr(0, kStartBytes - start.size()); });
  const nlohmann::json counts = counts_in(start);
  if (!counts.is_object()) return terminal.finish("done");
  terminal.finish(summary_of(counts));
  if (const auto replaced = counts.value("replaced", std::uint64_t{0}))
    complain(counted(replaced, "row") + " replaced a record, or an earlier row, with the same id");
}

}  // namespace

Command add_command() {
  return {.name = "add",
          .summary = "Store a file's rows, and print what they match",
          .examples = R"(  nearjoin add photos hashes.txt
  nearjoin add people people.csv.gz --id-field email --value-field name --on-match skip)",
          .operands = {kNameOperand, kFileOperand},
          .options = parameters() + server_options(),
          .run = add};
}

}  // namespace nearjoin::cli
