#include "server/http/client_watch.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"

namespace nearjoin::server {
namespace {

constexpr std::chrono::seconds kGracePeriod{1};
constexpr std::chrono::milliseconds kCheckInterval{20};
constexpr int kKeepAliveSeconds = 10;

// A client that closes after the probe sends nothing more, so only TCP keep-alive can find it gone.
void enable_keep_alive(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &kKeepAliveSeconds, sizeof kKeepAliveSeconds);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

}  // namespace

void ClientWatch::start(std::function<void()> probe) {
  probe_ = std::move(probe);
  next_check_ = Clock::now() + kGracePeriod;
}

void ClientWatch::check() {
  const Clock::time_point now = Clock::now();
  if (now < next_check_.load()) return;
  if (stopping_) throw Error(ErrorCode::overloaded, "the server is shutting down; try again when it is back");

  pollfd state{.fd = socket_, .events = POLLRDHUP};
  poll(&state, 1, 0);
  if ((state.revents & (POLLERR | POLLHUP | POLLNVAL)) != 0) {
    refuse("the client closed the connection before its answer was ready");
  }
  if ((state.revents & POLLRDHUP) != 0 && probe_ && !probed_.exchange(true)) {
    enable_keep_alive(socket_);
    probe_();
  }
  next_check_ = now + kCheckInterval;
}

}  // namespace nearjoin::server
