#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "index/parallel.h"
#include "server/embedded.h"
#include "server/flags.h"
#include "server/http/http_server.h"
#include "server/machine.h"
#include "server/routes/route_table.h"
#include "storage/database.h"

namespace nearjoin {
namespace {

// Call before any thread starts: threads inherit the mask, which leaves these signals to sigwait.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void serve(const Flags& flags) {
  const sigset_t stop_signals = block_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);
  raise_open_file_limit();
  spdlog::set_default_logger(spdlog::stderr_color_mt("nearjoind"));

  const Address address = resolve_address(flags.listen);
  if (!address.is_loopback && !flags.no_auth) {
    throw Error(
        ErrorCode::bad_request,
        fmt::format("anyone who can reach {} could read and change the data; add --no-auth to allow that",
                    flags.listen));
  }
  set_thread_count(flags.threads);
  Database database({.folder = flags.data, .memory = flags.memory});
  const HttpServer server(address, {.router = make_router(database, flags.max_body),
                                    .scratch_folder = database.scratch_folder(),
                                    .max_body = flags.max_body,
                                    .timeout = std::chrono::seconds(flags.timeout_seconds)});
  spdlog::info("version {} serves {} at {}", program_version(), flags.data, server.url());

  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("shutting down");
}

}  // namespace
}  // namespace nearjoin

int main(int argc, char** argv) {
  try {
    if (const auto flags = nearjoin::parse_flags(argc, argv)) nearjoin::serve(*flags);
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "nearjoind: %s\n", failure.what());
    return 1;
  }
}
