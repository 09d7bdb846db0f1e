#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <chrono>
#include <optional>
#include <string_view>
#include <tuple>

#include "server/http/tls.h"

namespace nearjoin::server {

// Carries the bytes of one connection, plain or in TLS. It must be used on its network thread alone.
class Transport {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using Transfer = boost::asio::awaitable<std::tuple<boost::system::error_code, std::size_t>>;

  // Without a context there is no TLS.
  Transport(Socket socket, TlsContext context);

  auto get_executor() { return tcp_.get_executor(); }
  Socket& socket() { return tcp_.socket(); }

  // Sets a deadline. An operation that runs past it closes the socket.
  void expires_after(std::chrono::seconds time) { tcp_.expires_after(time); }

  // Does the TLS handshake, if there is TLS, and returns whether requests can follow.
  boost::asio::awaitable<bool> handshake();
  Transfer read_some(boost::asio::mutable_buffer space);
  Transfer write(std::string_view bytes);

  // Tells the client that it has been sent everything, without waiting for its reply.
  boost::asio::awaitable<void> finish_sending();
  // Reads and drops bytes until the client closes or the deadline passes.
  boost::asio::awaitable<void> discard_input(boost::asio::mutable_buffer space);

  // While this is on, closing drops what is unsent and resets the connection. The kernel sees to that even
  // if the process is killed.
  void reset_on_close(bool on);
  void shut_down(Socket::shutdown_type direction);
  void close() { tcp_.close(); }

 private:
  boost::beast::tcp_stream tcp_;
  TlsContext context_;
  std::optional<boost::asio::ssl::stream<boost::beast::tcp_stream&>> tls_;
};

}  // namespace nearjoin::server
