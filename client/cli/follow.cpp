#include "client/cli/commands.h"
#include "client/cli/remote.h"
#include "client/cpp/parse.h"

namespace nearjoin::cli {
namespace {

constexpr Option kLimit{"limit", "N", "The most changes on a line; by default 1000"};
constexpr Option kWait{"wait", "SECONDS", "End once nothing has changed for so long; 0 ends on catching up"};

void follow(const Arguments& arguments) {
  // Shorter than the silence that proxies commonly allow.
  constexpr std::string_view kPollSeconds = "25";
  const engine::Parameters& options = arguments.options;
  const bool ends = options.non_negative_number("wait").has_value();
  // Pages without room would never catch up.
  options.count("limit", 1);
  const Remote remote(options);
  Terminal terminal;
  for (std::string cursor = options.text("after").value_or("");;) {
    client::Request request = request_to(arguments, "GET", {"changes"}, {kLimit, kWait});
    if (!cursor.empty()) request.parameters.emplace_back("after", cursor);
    if (!ends) request.parameters.emplace_back("wait", kPollSeconds);
    const std::string answer = remote.fetch(request);
    const auto page = client::parse<client::Changes>(answer);
    const bool is_last = ends && page.changes.empty() && !page.more;
    if (!page.changes.empty() || is_last) terminal.write(answer);
    if (is_last) return;
    cursor = page.cursor;
  }
}

}  // namespace

Command follow_command() {
  return {
      .name = "follow",
      .summary = "Print pairs and removals as they happen, each batch with its cursor",
      .examples = "  nearjoin follow photos\n  nearjoin follow photos --after \"$cursor\" --wait 0",
      .operands = {kNameOperand},
      .options = Options{{"after", "CURSOR", "Go on from here, and not from the beginning"}, kLimit, kWait} +
                 server_options(),
      .run = follow};
}

}  // namespace nearjoin::cli
