#include "server/http/client_watch.h"

#include <poll.h>

#include "index/error.h"

namespace nearjoin {
namespace {

constexpr std::chrono::seconds kPatience{1};
constexpr std::chrono::milliseconds kCheckInterval{20};

}  // namespace

void ClientWatch::start() { next_check_ = Clock::now() + kPatience; }

void ClientWatch::check() {
  const Clock::time_point now = Clock::now();
  if (now < next_check_.load()) return;
  if (stopping_) throw Error(ErrorCode::overloaded, "the server is shutting down; try again when it is back");

  // A reset is reported whatever is asked for.
  pollfd state{.fd = socket_};
  if (now - last_write_.load() >= kPatience) state.events = POLLRDHUP;
  if (poll(&state, 1, 0) > 0) {
    throw Error(ErrorCode::bad_request, "the client closed the connection before its answer was ready");
  }
  next_check_ = now + kCheckInterval;
}

}  // namespace nearjoin
