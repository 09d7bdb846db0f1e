#include "server/http/transport.h"

#include <spdlog/spdlog.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

namespace nearjoin::server {

namespace asio = boost::asio;
using asio::awaitable;
using boost::system::error_code;

namespace {

constexpr auto kAwait = asio::as_tuple(asio::use_awaitable);

}  // namespace

Transport::Transport(Socket socket, TlsContext context)
    : tcp_(std::move(socket)), context_(std::move(context)) {
  if (context_) tls_.emplace(tcp_, *context_);
}

awaitable<bool> Transport::handshake() {
  if (!tls_) co_return true;
  const auto [error] = co_await tls_->async_handshake(asio::ssl::stream_base::server, kAwait);
  if (error.category() == asio::error::get_ssl_category())
    spdlog::warn("a TLS handshake failed: {}", error.message());
  co_return !error;
}

Transport::Transfer Transport::read_some(asio::mutable_buffer space) {
  if (tls_) co_return co_await tls_->async_read_some(space, kAwait);
  co_return co_await tcp_.async_read_some(space, kAwait);
}

Transport::Transfer Transport::write(std::string_view bytes) {
  if (tls_) co_return co_await asio::async_write(*tls_, asio::buffer(bytes), kAwait);
  co_return co_await asio::async_write(tcp_, asio::buffer(bytes), kAwait);
}

awaitable<void> Transport::finish_sending() {
  if (tls_) {
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    co_await tls_->async_shutdown(kAwait);
  }
  shut_down(Socket::shutdown_send);
}

awaitable<void> Transport::discard_input(asio::mutable_buffer space) {
  for (error_code error; !error;) error = std::get<0>(co_await tcp_.async_read_some(space, kAwait));
}

void Transport::reset_on_close(bool on) {
  error_code already_closed;
  socket().set_option(Socket::linger(on, 0), already_closed);
}

void Transport::shut_down(Socket::shutdown_type direction) {
  error_code already_closed;
  socket().shutdown(direction, already_closed);
}

}  // namespace nearjoin::server
