#include "server/http/client_watch.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

namespace nearjoin::server {
namespace {

constexpr std::chrono::milliseconds kInterval{100};
constexpr std::chrono::milliseconds kTimeForAReset{10};
constexpr int kKeepAliveSeconds = 10;

// A client that closes after the probe sends nothing more, so only TCP keep-alive can find it gone.
void enable_keep_alive(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &kKeepAliveSeconds, sizeof kKeepAliveSeconds);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

}  // namespace

std::chrono::milliseconds ClientWatch::look(int socket) {
  pollfd state{.fd = socket, .events = POLLRDHUP};
  poll(&state, 1, 0);
  if (stopping_) {
    stop({ErrorCode::overloaded, "the server is shutting down; try again when it is back"});
  } else if (socket < 0 || (state.revents & (POLLERR | POLLHUP)) != 0) {
    stop({ErrorCode::bad_request, "the client closed the connection before its answer was ready"});
  } else if ((state.revents & POLLRDHUP) != 0 && !probed_ && probe_()) {
    probed_ = true;
    enable_keep_alive(socket);
    return kTimeForAReset;
  }
  return kInterval;
}

void ClientWatch::stop(const Error& reason) {
  if (reason_) return;
  reason_ = reason;
  source_.request_stop();
}

}  // namespace nearjoin::server
