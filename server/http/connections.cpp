#include "server/http/connections.h"

#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>

#include "server/http/exchange.h"

namespace nearjoin::server {

namespace asio = boost::asio;
using asio::ip::tcp;

namespace {

// These are measured. The first includes a small head, body and answer.
constexpr std::uint64_t kConnectionBytes = std::uint64_t{12} << 10;
constexpr std::uint64_t kTlsBytes = std::uint64_t{96} << 10;

asio::awaitable<void> serve_requests(Connection& connection) {
  connection.stream.socket().set_option(tcp::no_delay(true));
  for (bool open = co_await connection.timed().handshake(); open && !connection.service.stopping;)
    open = co_await run_exchange(connection);
}

}  // namespace

std::uint64_t memory_of_a_connection(const HttpOptions& options) {
  return kConnectionBytes + (options.certificate ? kTlsBytes : 0);
}

void Connections::serve(tcp::socket socket, Slot slot, Service& service) {
  std::shared_ptr<Connection> connection;
  try {
    connection = std::make_shared<Connection>(std::move(socket), service, std::move(slot), open_);
  } catch (const std::exception& failure) {
    spdlog::error("cannot serve a connection: {}", failure.what());
    return;
  }
  asio::co_spawn(connection->stream.get_executor(), serve_requests(*connection),
                 [connection](const std::exception_ptr& thrown) {
                   try {
                     if (thrown) std::rethrow_exception(thrown);
                   } catch (const std::exception& failure) {
                     spdlog::error("a connection failed: {}", failure.what());
                   }
                 });
}

void Connections::end_idle() {
  for (Connection* connection : open_) {
    if (connection->idle) connection->stream.shut_down(tcp::socket::shutdown_both);
  }
}

void Connections::end_all() {
  for (Connection* connection : open_) connection->stream.close();
}

}  // namespace nearjoin::server
