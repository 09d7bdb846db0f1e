#pragma once

#include "client/cli/command.h"
#include "client/cli/terminal.h"
#include "nearjoin/client.h"

// What the subcommands that need a server share.
namespace nearjoin::cli {

Options server_options();

inline constexpr Operand kNameOperand{"NAME", "The collection"};
inline constexpr Option kIncludeOption{"include", "LIST", "Add value, meta or value,meta to each match"};
inline constexpr Option kRadiusOverride{"radius", "N", "In place of the collection's"};
inline constexpr Option kSimilarityOverride{"similarity", "X", "In place of the collection's"};

// A request to the collection that the first operand names, or to what is under it. Those of the `parameters`
// that were given go with it.
client::Request request_to(const Arguments& arguments, std::string method,
                           const std::vector<std::string>& under = {}, const Options& parameters = {});

// Makes the file the request's body, in the format that its extension says. The terminal must outlive the
// request.
void attach_file(client::Request& request, const std::string& path, const engine::Parameters& options,
                 Terminal& terminal);

// The server that the options name. Its failures are thrown as this program's own Error.
class Remote {
 public:
  explicit Remote(const engine::Parameters& options);

  std::string fetch(const client::Request& request) const;
  // Prints the answer as it arrives, and shows each part to `watch` too.
  void print(const client::Request& request, Terminal& terminal, const client::ByteSink& watch = {}) const;

 private:
  client::Client client_;
};

// Prints the route's answer.
void relay(const Arguments& arguments, const client::Request& request);
// Prints a stream, as CSV if that is asked for, and sums it up as a count of the noun.
void relay_rows(const Arguments& arguments, client::Request request, std::string_view noun,
                Terminal& terminal);

}  // namespace nearjoin::cli
