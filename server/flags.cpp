#include "server/flags.h"

#include <CLI/CLI.hpp>

#include "server/embedded.h"
#include "server/machine.h"

namespace nearjoin {

constexpr std::uint64_t kLeastMemory = std::uint64_t{16} << 20;

std::optional<Flags> parse_flags(int argc, char** argv) {
  Flags flags{.memory = usable_memory() / 2};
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
  app.add_option("--memory", flags.memory,
                 "For replicas, caches and write buffers, such as 8GiB; by default half of what there is")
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
  app.add_flag("--no-auth", flags.no_auth, "Allow listening beyond loopback, open to all who can connect")
      ->envname("NEARJOIN_NO_AUTH");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  }
  if (flags.memory < kLeastMemory) {
    throw CLI::ValidationError("--memory",
                               std::to_string(flags.memory) + " bytes is too little; give at least 16MiB");
  }
  return flags;
}

}  // namespace nearjoin
