#include "server/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>

#include "server/embedded.h"
#include "server/machine.h"

namespace nearjoin::server {
namespace {

constexpr std::uint64_t kLeastMemory = std::uint64_t{16} << 20;

// An unset shell variable must not leave the server open.
void refuse_empty(const CLI::Option& option, const std::string& value) {
  const bool given = option.count() > 0 || std::getenv(option.get_envname().c_str()) != nullptr;
  if (given && value.empty()) {
    throw CLI::ValidationError(option.get_name(),
                               "it is empty; give a value, or leave out both it and " + option.get_envname());
  }
}

void check_keys(const Flags& flags) {
  if (!std::ranges::all_of(flags.api_key + flags.read_key, [](char c) { return c > ' ' && c <= '~'; })) {
    throw CLI::ValidationError("a key must be printable ASCII without spaces or line ends");
  }
  if (!flags.api_key.empty() && flags.api_key == flags.read_key) {
    throw CLI::ValidationError("--read-key", "it must differ from --api-key");
  }
}

// The parser's own message would repeat every argument, and one may be a key after a mistyped flag.
void refuse_unknown(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return;
  const std::string& first = arguments.front();
  const std::string what = first.starts_with("--")
                               ? first.substr(0, first.find_first_of("= ")) + " is not a flag"
                               : "an argument belongs to no flag";
  throw CLI::ValidationError(what + "; --help lists the flags");
}

// A flag that lacks its value would take the next flag for it, even --api-key=KEY.
std::string refuse_flag_as_value(const std::string& value) {
  if (value.starts_with("--")) throw CLI::ValidationError("its value is missing, or starts with --");
  return value;
}

}  // namespace

std::optional<Flags> parse_flags(int argc, char** argv) {
  Flags flags{.memory = std::max(usable_memory() / 2, kLeastMemory)};
  const auto size = CLI::AsSizeValue(/*kb_is_1000=*/true).description("");

  CLI::App app("Finds near-duplicates exactly, over HTTP.", "nearjoind");
  app.set_version_flag("--version", "nearjoind " + std::string(program_version()));
  app.add_option("--data", flags.data, "The database; one server at a time")
      ->type_name("DIR")
      ->envname("NEARJOIN_DATA")
      ->capture_default_str();
  app.add_option("--listen", flags.listen, "Where to listen; port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->envname("NEARJOIN_LISTEN")
      ->capture_default_str();
  app.add_option(
         "--memory", flags.memory,
         "For the index, caches and requests together, such as 8GiB; by default half of what there is")
      ->type_name("SIZE")
      ->envname("NEARJOIN_MEMORY")
      ->transform(size);
  app.add_option("--threads", flags.threads, "For searching, joining and indexing; by default all cores")
      ->type_name("N")
      ->envname("NEARJOIN_THREADS")
      ->check(CLI::Range(1, 4096).description(""));
  app.add_option("--max-body", flags.max_body, "The largest request body")
      ->type_name("SIZE")
      ->envname("NEARJOIN_MAX_BODY")
      ->transform(size)
      ->default_str("1GiB");
  app.add_option("--timeout", flags.timeout_seconds, "How long a client may stay idle or stalled")
      ->type_name("SECONDS")
      ->envname("NEARJOIN_TIMEOUT")
      ->check(CLI::Range(1, 86400).description(""))
      ->capture_default_str();
  app.add_option("--max-connections", flags.max_connections, "How many connections may be open at once")
      ->type_name("N")
      ->envname("NEARJOIN_MAX_CONNECTIONS")
      ->check(CLI::Range(1, 1000000).description(""))
      ->capture_default_str();
  app.add_option("--max-requests", flags.max_requests,
                 "How many requests may be at work at once; half may be long polls")
      ->type_name("N")
      ->envname("NEARJOIN_MAX_REQUESTS")
      ->check(CLI::Range(8, 100000).description(""))
      ->capture_default_str();
  const CLI::Option* api_key = app.add_option("--api-key", flags.api_key, "The key for every route")
                                   ->type_name("KEY")
                                   ->envname("NEARJOIN_API_KEY");
  const CLI::Option* read_key =
      app.add_option("--read-key", flags.read_key, "A key for the routes that change nothing")
          ->type_name("KEY")
          ->envname("NEARJOIN_READ_KEY");
  CLI::Option* tls_cert =
      app.add_option("--tls-cert", flags.tls_cert, "Serve HTTPS with this PEM certificate chain")
          ->type_name("FILE")
          ->envname("NEARJOIN_TLS_CERT");
  CLI::Option* tls_key = app.add_option("--tls-key", flags.tls_key, "The certificate's private key")
                             ->type_name("FILE")
                             ->envname("NEARJOIN_TLS_KEY");
  tls_cert->needs(tls_key);
  tls_key->needs(tls_cert);
  app.add_flag("--no-auth", flags.no_auth, "Allow listening beyond loopback without a key")
      ->envname("NEARJOIN_NO_AUTH");
  app.add_flag("--check", flags.check,
               "Verify the data's checksums and all that is derived from the records, then exit")
      ->envname("NEARJOIN_CHECK");
  app.add_flag("--reindex", flags.reindex, "Rebuild all that is derived from the records, then exit")
      ->envname("NEARJOIN_REINDEX");

  app.allow_extras();
  for (CLI::Option* option : app.get_options()) option->transform(refuse_flag_as_value);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  }
  refuse_unknown(app.remaining());
  refuse_empty(*api_key, flags.api_key);
  refuse_empty(*read_key, flags.read_key);
  refuse_empty(*tls_cert, flags.tls_cert);
  refuse_empty(*tls_key, flags.tls_key);
  check_keys(flags);
  if (flags.memory < kLeastMemory) {
    throw CLI::ValidationError("--memory",
                               std::to_string(flags.memory) + " bytes is too little; give at least 16MiB");
  }
  return flags;
}

}  // namespace nearjoin::server
