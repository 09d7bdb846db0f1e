#include "client/cli/remote.h"

#include <algorithm>

#include "base/names.h"
#include "client/cli/input_file.h"
#include "client/cpp/path_name.h"

namespace nearjoin::cli {
namespace {

client::Client client_of(const engine::Parameters& options) try {
  constexpr double kLongestTimeout = 1e9;
  const std::chrono::duration<double> timeout(
      std::min(options.non_negative_number("timeout").value_or(0), kLongestTimeout));
  client::ClientOptions chosen{.api_key = options.text("api_key").value_or(""),
                               .ca_file = options.text("ca_file").value_or(""),
                               .timeout = std::chrono::ceil<std::chrono::milliseconds>(timeout)};
  chosen.url = options.text("url").value_or(chosen.url);
  return client::Client(chosen);
} catch (const client::Error& mistake) {
  refuse_usage(mistake.what());
}

std::string collection_in(const Arguments& arguments) try {
  return client::path_name(arguments.operands[0]);
} catch (const client::Error& mistake) {
  refuse_usage(mistake.what());
}

[[noreturn]] void throw_as_own(const client::Error& failure, const client::Request& request) {
  std::string message = failure.what();
  if (failure.code() == client::ErrorCode::unreachable) {
    message += message.find("SSL routines") != std::string::npos
                   ? "; a server without a certificate needs an http:// URL"
                   : "; start nearjoind, or say where it is with --url or NEARJOIN_URL";
  }
  if (failure.code() == client::ErrorCode::unauthorized)
    message = "the server wants a key, or another one; give it in NEARJOIN_API_KEY or with --api-key";
  std::vector<RowError> rows;
  for (const client::RowError& row : failure.rows()) rows.push_back({row.line, row.message});
  // Broken gzip has the code of a wrong parameter.
  const bool is_usage = failure.code() == client::ErrorCode::bad_request && !request.body.gzip;
  throw Error(is_usage ? ErrorCode::bad_request : ErrorCode::internal, message, rows);
}

}  // namespace

Options server_options() {
  return {
      {"url", "URL", "The server; by default http://127.0.0.1:7411", "NEARJOIN_URL"},
      {"api_key", "KEY", "Its key; other users can see an option, but not the variable", "NEARJOIN_API_KEY"},
      {"ca_file", "FILE", "For https, certificates to trust in place of the system's", "NEARJOIN_CA_FILE"},
      {"timeout", "SECONDS", "Give up if the server is silent for so long; by default never"},
  };
}

client::Request request_to(const Arguments& arguments, std::string method,
                           const std::vector<std::string>& under, const Options& parameters) {
  client::Request request{.method = std::move(method),
                          .path = {"v1", "collections", collection_in(arguments)}};
  request.path.insert(request.path.end(), under.begin(), under.end());
  for (const Option& parameter : parameters) {
    if (const auto value = arguments.options.text(parameter.name))
      request.parameters.emplace_back(parameter.name, *value);
  }
  return request;
}

void attach_file(client::Request& request, const std::string& path, const engine::Parameters& options,
                 Terminal& terminal) {
  const InputFile file(path, options, terminal);
  if (file.format() && !options.text("format"))
    request.parameters.emplace_back("format",
                                    formats::kFormatNames.at(static_cast<std::size_t>(*file.format())));
  const auto write = [file, &terminal](const client::ByteSink& sink) {
    terminal.stage("sending");
    std::string part(std::size_t{64} << 10, 0);
    for (std::uint64_t sent = 0; const std::size_t count = file.bytes()(sent, part);) {
      sink({part.data(), count});
      sent += count;
      terminal.progress(static_cast<double>(sent) / static_cast<double>(file.size()));
    }
    terminal.stage("waiting for the server");
  };
  request.body = {.write = write, .repeatable = true, .size = file.size(), .gzip = file.is_gzip()};
}

Remote::Remote(const engine::Parameters& options) : client_(client_of(options)) {}

std::string Remote::fetch(const client::Request& request) const try {
  return client_.send(request);
} catch (const client::Error& failure) {
  throw_as_own(failure, request);
}

void Remote::print(const client::Request& request, Terminal& terminal, const client::ByteSink& watch) const
    try {
  terminal.stage("waiting for the server");
  client_.send(request, [&, is_first = true](std::string_view part) mutable {
    if (std::exchange(is_first, false)) terminal.stage("receiving");
    terminal.write(part);
    if (watch) watch(part);
  });
} catch (const client::Error& failure) {
  throw_as_own(failure, request);
}

void relay(const Arguments& arguments, const client::Request& request) {
  Terminal terminal;
  Remote(arguments.options).print(request, terminal);
}

void relay_rows(const Arguments& arguments, client::Request request, std::string_view noun,
                Terminal& terminal) {
  request.csv = arguments.options.is_true("csv");
  std::uint64_t lines = 0;
  bool in_quotes = false;  // of a CSV cell, which may hold line ends
  Remote(arguments.options).print(request, terminal, [&](std::string_view part) {
    for (const char c : part) {
      if (c == '"' && request.csv) in_quotes = !in_quotes;
      if (c == '\n' && !in_quotes) ++lines;
    }
  });
  terminal.finish(counted(request.csv && lines > 0 ? lines - 1 : lines, noun));
}

}  // namespace nearjoin::cli
