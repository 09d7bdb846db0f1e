#include "server/http/connections.h"

#include <spdlog/spdlog.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <limits>
#include <optional>

#include "server/http/client_watch.h"
#include "server/http/failure.h"

namespace nearjoin {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::ip::tcp;

namespace {

constexpr std::uint32_t kMaxHeadBytes = std::uint32_t{64} << 10;
constexpr std::size_t kReadBytes = std::size_t{64} << 10;
constexpr std::size_t kTlsRecordBytes = std::size_t{16} << 10;
constexpr std::uint64_t kLeastProgress = std::uint64_t{64} << 10;  // of an upload, within each timeout
constexpr std::chrono::seconds kTimeToTurnAway{2};
constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
constexpr auto kAwait = asio::as_tuple(asio::use_awaitable);

// An Asio stream that is plain or TLS as decided at run time, so that the HTTP code is compiled once.
class Transport {
 public:
  using executor_type = beast::tcp_stream::executor_type;

  Transport(tcp::socket socket, const TlsContext& context) : tcp_(std::move(socket)) {
    if (context) tls_.emplace(tcp_, *context);
  }

  executor_type get_executor() { return tcp_.get_executor(); }
  tcp::socket& socket() { return tcp_.socket(); }

  // An operation that runs past it closes the socket.
  void expires_after(std::chrono::seconds time) { tcp_.expires_after(time); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (!tls_) return tcp_.async_read_some(buffers, std::forward<Handler>(handler));
    const asio::mutable_buffer first = *asio::buffer_sequence_begin(buffers);
    tls_->async_read_some(first, erased(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (!tls_) return tcp_.async_write_some(buffers, std::forward<Handler>(handler));
    record_.resize(std::min(asio::buffer_size(buffers), kTlsRecordBytes));
    asio::buffer_copy(asio::buffer(record_), buffers);
    tls_->async_write_some(asio::buffer(record_), erased(std::forward<Handler>(handler)));
  }

  // Returns whether requests can follow.
  awaitable<bool> greet() {
    if (!tls_) co_return true;
    const auto [error] = co_await tls_->async_handshake(asio::ssl::stream_base::server, kAwait);
    if (error.category() == asio::error::get_ssl_category())
      spdlog::warn("a TLS handshake failed: {}", error.message());
    co_return !error;
  }

  // Tells the client that it has been sent everything, without waiting for its reply.
  awaitable<void> finish_sending() {
    if (tls_) {
      SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
      co_await tls_->async_shutdown(kAwait);
    }
    shut_down(tcp::socket::shutdown_send);
  }

  // Until the client closes, or the deadline.
  awaitable<void> discard_input(asio::mutable_buffer space) {
    for (beast::error_code error; !error;) error = std::get<0>(co_await tcp_.async_read_some(space, kAwait));
  }

  void shut_down(tcp::socket::shutdown_type direction) {
    beast::error_code already_closed;
    socket().shutdown(direction, already_closed);
  }

 private:
  // One type for all handlers, so that the TLS code is compiled once too. They all run on one thread.
  template <class Handler>
  static std::function<void(beast::error_code, std::size_t)> erased(Handler handler) {
    return [shared = std::make_shared<Handler>(std::move(handler))](
               beast::error_code error, std::size_t bytes) { std::move (*shared)(error, bytes); };
  }

  beast::tcp_stream tcp_;
  std::optional<asio::ssl::stream<beast::tcp_stream&>> tls_;
  std::string record_;  // gathers a write's pieces, each of which would else become a TLS record
};

}  // namespace

struct Connection {
  Connection(tcp::socket socket, Service& shared, Seat taken)
      : seat(std::move(taken)), stream(std::move(socket), shared.options.tls), service(shared) {}

  // The stream, with a fresh deadline for what follows.
  Transport& timed() {
    stream.expires_after(seat.turned_away ? kTimeToTurnAway : service.options.timeout);
    return stream;
  }

  Seat seat;
  Transport stream;
  Service& service;
  // The limit keeps an endless chunk header or trailer from filling the memory.
  beast::flat_buffer received{kMaxHeadBytes + kReadBytes};
  bool idle = true;
};

namespace {

void check_transfer(beast::error_code error, std::string_view what) {
  if (!error) return;
  throw Error(ErrorCode::bad_request,
              fmt::format("{}: {}", what,
                          error == beast::error::timeout ? "the client stalled or crawled past --timeout"
                                                         : error.message()));
}

void check_sent(const std::tuple<beast::error_code, std::size_t>& result) {
  check_transfer(std::get<0>(result), "cannot send the answer");
}

// One request and its answer. The coroutine and the handler's thread take turns with it.
class Exchange {
 public:
  explicit Exchange(Connection& connection)
      : connection_(connection),
        service_(connection.service),
        watch_(connection.stream.socket().native_handle(), service_.stopping),
        body_(service_.options.scratch_folder),
        request_{.header = [this](std::string_view name) -> std::string_view { return parser_.get()[name]; },
                 .body = body_},
        response_{.body = OutputBuffer([this](std::string_view part) { stream_from_handler(part); }),
                  .interrupt = [this] { watch_.check(); }} {
    parser_.header_limit(kMaxHeadBytes);
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  // Returns whether the connection can carry another request.
  awaitable<bool> run() {
    connection_.idle = true;
    const auto [error, bytes] =
        co_await http::async_read_header(connection_.timed(), connection_.received, parser_, kAwait);
    connection_.idle = false;
    if (error && !parser_.got_some()) co_return false;
    request_.method = parser_.get().method_string();
    request_.target = parser_.get().target();

    bool broken = false;
    try {
      check_transfer(error, "cannot read the request as HTTP/1.1");
      co_await handle();
    } catch (const std::exception& exception) {
      const Error failure = to_error(exception);
      log_failure(request_, failure);
      broken = streaming_ || !connection_.stream.socket().is_open();
      answer_with(response_, failure);
    }
    if (response_.on_made) response_.on_made();
    if (body_.is_on_disk()) {  // that of a failed request
      const std::function<void()> free_body = [&] { body_.clear(); };
      co_await on_worker(free_body);
    }
    if (broken) co_return cut();
    try {
      co_await finish_answer();
    } catch (const Error& failure) {
      log_failure(request_, failure);
      co_return cut();
    }
    if (!keep_alive_) co_await close();
    co_return keep_alive_;
  }

 private:
  awaitable<void> handle() {
    if (connection_.seat.turned_away) {
      throw Error(ErrorCode::overloaded,
                  fmt::format("the server has its limit of {} connections; close some, or try again shortly",
                              service_.options.max_connections));
    }
    const Handler handler = service_.options.router(request_, response_);
    if (!parser_.is_done()) co_await read_body();
    const std::function<void()> work = [&] {
      watch_.start();
      try {
        handler();
      } catch (...) {
        if (part_sent_.valid()) part_sent_.wait();
        throw;
      }
      if (part_sent_.valid()) part_sent_.get();
      body_.clear();  // freeing a large file waits for the disk
    };
    co_await on_worker(work);
  }

  awaitable<void> read_body() {
    check_body_size(parser_.content_length().value_or(0));
    if (speaks_1_1() && beast::iequals(parser_.get()[http::field::expect], "100-continue")) {
      check_sent(co_await asio::async_write(connection_.timed(), asio::buffer(kContinue), kAwait));
    }
    parser_.eager(true);
    beast::flat_buffer& parsed = parser_.get().body();
    const std::function<void()> keep = [&] {
      body_.append({static_cast<const char*>(parsed.data().data()), parsed.size()});
      parsed.clear();
    };
    for (std::uint64_t renew_at = 0; !parser_.is_done();) {
      if (body_.size() >= renew_at) {
        connection_.timed();
        renew_at = body_.size() + kLeastProgress;
      }
      const auto [error, bytes] =
          co_await http::async_read_some(connection_.stream, connection_.received, parser_, kAwait);
      check_transfer(error, "cannot read the whole body");
      check_body_size(body_.size() + parsed.size());
      if (body_.find_room_for(parsed.size())) {
        keep();
      } else {
        co_await on_worker(keep);
      }
    }
  }

  void check_body_size(std::uint64_t bytes) const {
    if (bytes <= service_.options.max_body) return;
    throw Error(ErrorCode::too_large,
                fmt::format("the body is larger than {} bytes; send it in parts, or raise --max-body",
                            service_.options.max_body));
  }

  // Suspends until the work is done, and rethrows what it threw.
  awaitable<void> on_worker(const std::function<void()>& work) {
    asio::steady_timer done(connection_.stream.get_executor(), asio::steady_timer::time_point::max());
    std::exception_ptr thrown;
    service_.workers.run([&, executor = done.get_executor()] {
      try {
        work();
      } catch (...) {
        thrown = std::current_exception();
      }
      asio::post(executor, [&done] { done.cancel(); });
    });
    co_await done.async_wait(kAwait);
    if (thrown) std::rethrow_exception(thrown);
  }

  // The handler goes on while the part is sent, but waits for the one before it.
  void stream_from_handler(std::string_view part) {
    if (part_sent_.valid()) part_sent_.get();
    part_ = part;
    part_sent_ = asio::co_spawn(connection_.stream.get_executor(), send_part(part_), asio::use_future);
    watch_.note_write();
    watch_.check();
  }

  awaitable<void> send_part(std::string_view part) {
    if (!streaming_) {
      streaming_ = true;
      http::response<http::string_body> head = make_head();
      head.chunked(speaks_1_1());
      http::response_serializer<http::string_body> serializer(head);
      check_sent(co_await http::async_write_header(connection_.timed(), serializer, kAwait));
    }
    if (speaks_1_1()) {
      check_sent(
          co_await asio::async_write(connection_.timed(), http::make_chunk(asio::buffer(part)), kAwait));
    } else {
      check_sent(co_await asio::async_write(connection_.timed(), asio::buffer(part), kAwait));
    }
  }

  awaitable<void> finish_answer() {
    const std::string_view rest = response_.body.view();
    if (streaming_) {
      if (!rest.empty()) co_await send_part(rest);
      if (speaks_1_1())
        check_sent(co_await asio::async_write(connection_.timed(), http::make_chunk_last(), kAwait));
      co_return;
    }
    http::response<http::string_body> whole = make_head();
    if (whole.result() != http::status::no_content) whole.content_length(rest.size());
    if (parser_.get().method() != http::verb::head) whole.body() = rest;
    http::response_serializer<http::string_body> serializer(whole);
    check_sent(co_await http::async_write(connection_.timed(), serializer, kAwait));
  }

  http::response<http::string_body> make_head() {
    // HTTP/1.0 has no chunks, so only closing can end its streams.
    keep_alive_ = parser_.is_done() && parser_.keep_alive() && !service_.stopping &&
                  !connection_.seat.turned_away && (speaks_1_1() || !streaming_);
    http::response<http::string_body> head;
    head.version(parser_.get().version());
    head.result(response_.status);
    head.keep_alive(keep_alive_);
    if (head.result() != http::status::no_content)
      head.set(http::field::content_type, response_.content_type);
    head.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response_.headers) head.set(name, value);
    return head;
  }

  // Gives up the connection so that the client can tell: by the missing last chunk, or else by a reset.
  bool cut() {
    beast::error_code already_closed;
    if (!speaks_1_1()) connection_.stream.socket().set_option(tcp::socket::linger(true, 0), already_closed);
    return false;
  }

  // Closing with input unread would reset the connection, and a client that is still sending would never
  // see its answer.
  awaitable<void> close() {
    co_await connection_.timed().finish_sending();
    if (parser_.is_done()) co_return;
    connection_.received.clear();
    co_await connection_.stream.discard_input(connection_.received.prepare(kReadBytes));
  }

  bool speaks_1_1() const { return parser_.get().version() >= 11; }

  Connection& connection_;
  Service& service_;
  http::request_parser<http::basic_dynamic_body<beast::flat_buffer>> parser_;
  ClientWatch watch_;
  Spool body_;
  Request request_;
  Response response_;
  std::string part_;  // of a stream
  std::future<void> part_sent_;
  bool streaming_ = false;
  bool keep_alive_ = false;
};

awaitable<void> serve_requests(Connection& connection) {
  connection.stream.socket().set_option(tcp::no_delay(true));
  connection.received.reserve(kReadBytes);
  for (bool open = co_await connection.timed().greet(); open && !connection.service.stopping;) {
    Exchange exchange(connection);
    open = co_await exchange.run();
  }
}

}  // namespace

void Connections::serve(tcp::socket socket, Seat seat, Service& service) {
  std::shared_ptr<Connection> connection;
  try {
    connection = std::make_shared<Connection>(std::move(socket), service, std::move(seat));
  } catch (const std::exception& failure) {
    spdlog::error("cannot serve a connection: {}", failure.what());
    return;
  }
  open_.insert(connection.get());
  asio::co_spawn(connection->stream.get_executor(), serve_requests(*connection),
                 [this, connection](const std::exception_ptr& thrown) {
                   open_.erase(connection.get());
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
  for (Connection* connection : open_) connection->stream.shut_down(tcp::socket::shutdown_both);
}

}  // namespace nearjoin
