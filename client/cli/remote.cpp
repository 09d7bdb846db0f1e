#include "client/cli/remote.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/cli/input_files.h"
#include "client/cpp/path_name.h"
#include "engine/answers.h"
#include "engine/reading.h"

namespace nearjoin::cli {
namespace {

client::Client client_of(const engine::Parameters& options) try {
  constexpr double kLongestTimeout = 1e9;
  const std::chrono::duration<double> timeout(std::min(options.number("timeout"), kLongestTimeout));
  return client::Client({.url = options.value("url"),
                         .api_key = options.value("api_key"),
                         .ca_file = options.value("ca_file"),
                         .timeout = std::chrono::ceil<std::chrono::milliseconds>(timeout)});
} catch (const client::Error& mistake) {
  refuse(verbatim(mistake.what()));
}

// An error, or one of its rows, has a draft only if that has blanks.
std::string draft_in(const nlohmann::json& error) {
  return error.value("draft", verbatim(error.value("message", "")));
}

[[noreturn]] void throw_as_own(const client::Error& failure, const client::Request& request) {
  const nlohmann::json error = failure.body().empty() ? nlohmann::json{{"message", failure.what()}}
                                                      : nlohmann::json::parse(failure.body());
  std::string message = draft_in(error);
  if (failure.code() == client::ErrorCode::unreachable) {
    message += message.find("SSL routines") != std::string::npos
                   ? "; a server without a certificate needs an http:// URL"
                   : "; start nearjoind, or say where it is with --url or NEARJOIN_URL";
  }
  if (failure.code() == client::ErrorCode::unauthorized)
    message = "the server wants a key, or another one; give it in NEARJOIN_API_KEY or with --api-key";
  std::vector<RowError> rows;
  for (const nlohmann::json& row : error.value("rows", nlohmann::json::array()))
    rows.push_back({row.at("line"), draft_in(row)});
  // Broken gzip has the code of a wrong parameter.
  const bool is_usage = failure.code() == client::ErrorCode::bad_request && !request.body.gzip;
  throw Error(is_usage ? ErrorCode::bad_request : ErrorCode::internal, message, rows);
}

}  // namespace

Options server_options() {
  using enum Option::Type;
  return {
      {"url", text, "The server, or a cluster's nodes with commas between them", "http://127.0.0.1:7411"},
      {"api_key", text, "Its key; other users can see an option, but not the variable"},
      {"ca_file", text, "For https, a file of certificates to trust in place of the system's"},
      {"timeout", number, "Give up if the server is silent for so many seconds; by default never"},
  };
}

std::string fetch_collection(const engine::Parameters& options, const std::string& collection) try {
  client::Request request{.method = "GET", .path = {"v1", "collections", client::path_name(collection)}};
  if (const auto consistency = options.text("consistency"))
    request.parameters.emplace_back("consistency", *consistency);
  return client_of(options).send(request);
} catch (const client::Error& failure) {
  throw_as_own(failure, {});
}

std::string fetch_settings(const engine::Parameters& options, const std::string& collection) {
  return nlohmann::json::parse(fetch_collection(options, collection)).at("settings").dump();
}

Remote::Remote(const Arguments& arguments)
    : operands(arguments.operands), options(arguments.options), client_(client_of(options)) {}

void Remote::aim(std::string_view verb, std::string_view method, std::string_view path) try {
  request = {.method = std::string(method), .path = {"v1", std::string(path)}};
  if (path.empty() || path.starts_with('/'))
    request.path = {"v1", "collections", client::path_name(operands[0])};
  if (path.starts_with('/')) request.path.emplace_back(path.substr(1));
  for (const Option& option : engine::verb_named(verb).options) {
    if (const auto value = options.text(option.name)) request.parameters.emplace_back(option.name, *value);
  }
} catch (const client::Error& mistake) {
  refuse(verbatim(mistake.what()));
}

void Remote::attach(const std::string& path) {
  attach(InputFiles({&path, 1}, engine::input_options_from(options), terminal).open_only());
}

void Remote::attach(const engine::Source& file) {
  if (file.format && !options.text("format"))
    request.parameters.emplace_back("format",
                                    formats::kFormatNames.at(static_cast<std::size_t>(*file.format)));
  const auto write = [file, this](const client::ByteSink& sink) {
    terminal.stage("sending");
    std::string part(std::size_t{64} << 10, 0);
    for (std::uint64_t sent = 0; const std::size_t count = file.bytes(sent, part);) {
      sink({part.data(), count});
      sent += count;
      terminal.progress(static_cast<double>(sent) / static_cast<double>(file.size));
    }
    terminal.stage("waiting for the server");
  };
  request.body = {.write = write, .repeatable = true, .size = file.size, .gzip = file.gzip};
}

std::string Remote::fetch() const try { return client_.send(request); } catch (const client::Error& failure) {
  throw_as_own(failure, request);
}

void Remote::print(const client::ByteSink& watch) try {
  terminal.stage("waiting for the server");
  client_.send(request, [&, is_first = true](std::string_view part) mutable {
    if (std::exchange(is_first, false)) terminal.stage("receiving");
    terminal.write(part);
    if (watch) watch(part);
  });
} catch (const client::Error& failure) {
  throw_as_own(failure, request);
}

void Remote::print_rows(std::string_view noun) {
  request.csv = options.is_true("csv");
  std::uint64_t lines = 0;
  bool in_quotes = false;  // of a CSV cell, which may hold line ends
  print([&](std::string_view part) {
    for (const char c : part) {
      if (c == '"' && request.csv) in_quotes = !in_quotes;
      if (c == '\n' && !in_quotes) ++lines;
    }
  });
  terminal.finish(engine::counted(request.csv && lines > 0 ? lines - 1 : lines, noun));
}

}  // namespace nearjoin::cli
