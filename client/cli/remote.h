#pragma once

#include "client/cli/command.h"
#include "client/cli/terminal.h"
#include "nearjoin/client.h"

namespace nearjoin::cli {

// They say where the server is.
Options server_options();

// Each asks the server and returns JSON text: a collection's description, or its settings alone.
std::string fetch_collection(const engine::Parameters& options, const std::string& collection);
std::string fetch_settings(const engine::Parameters& options, const std::string& collection);

// One subcommand's exchange with a server. Failures are thrown as this program's own Error.
class Remote {
 public:
  explicit Remote(const Arguments& arguments);

  // Aims the request at a route, with those options of the route's verb that were given. A path that is empty
  // or starts with a slash lies below the collection that the first operand names, and any other below /v1.
  void aim(std::string_view verb, std::string_view method, std::string_view path);
  // Makes the file the request's body, in the format that its extension says.
  void attach(const std::string& path);
  void attach(const engine::Source& file);

  std::string fetch() const;
  // Prints the answer as it arrives, and shows each part to `watch` too.
  void print(const client::ByteSink& watch = {});
  // Prints a stream, as CSV if that is asked for, and sums it up as a count of the noun.
  void print_rows(std::string_view noun);

  const std::vector<std::string>& operands;
  const engine::Parameters& options;
  client::Request request;
  Terminal terminal;

 private:
  client::Client client_;
};

}  // namespace nearjoin::cli
