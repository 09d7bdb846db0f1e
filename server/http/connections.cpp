// Each connection is a coroutine on a network thread, which must never block. For each request it runs an
// Exchange: read the head, let the router pick a handler or refuse, spool the body, run the handler on a
// worker thread, and send the answer.
//
// An answer that fits the handler's buffer is sent whole once the handler has returned. A longer one is
// streamed: the worker hands each part to the network thread and goes on with the next. If the handler fails
// after that, the status has gone out, so the connection is dropped in a way that the client can tell from a
// complete answer.

#include "server/http/connections.h"

#include <spdlog/spdlog.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <mutex>

#include "base/text.h"
#include "server/http/answer_writer.h"
#include "server/http/client_watch.h"
#include "server/http/failure.h"
#include "server/http/request_parser.h"
#include "server/http/transport.h"

namespace nearjoin::server {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::ip::tcp;

namespace {

constexpr std::size_t kReadBytes = std::size_t{64} << 10;
// An upload must advance by this much within each time-out, so that a trickle cannot hold a connection.
constexpr std::uint64_t kLeastProgress = std::uint64_t{64} << 10;
constexpr std::chrono::seconds kTimeToTurnAway{2};
constexpr std::chrono::seconds kTimeForStrayBytes{2};
constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
constexpr auto kAwait = asio::as_tuple(asio::use_awaitable);

}  // namespace

struct Connection {
  Connection(tcp::socket socket, Service& shared, Slot taken, std::unordered_set<Connection*>& all)
      : slot(std::move(taken)),
        stream(std::move(socket),
               shared.options.certificate ? shared.options.certificate->context() : nullptr),
        service(shared),
        listed_in(all) {
    listed_in.insert(this);
  }
  ~Connection() { listed_in.erase(this); }

  // Returns the stream with a fresh deadline for what follows.
  Transport& timed() {
    stream.expires_after(slot.turned_away ? kTimeToTurnAway : service.options.timeout);
    return stream;
  }

  Slot slot;
  Transport stream;
  Service& service;
  std::unordered_set<Connection*>& listed_in;
  beast::flat_buffer unparsed;
  bool idle = true;  // No request is under way.
};

namespace {

void check_transfer(beast::error_code error, std::string_view what) {
  if (!error) return;
  refuse(fmt::format(
      "{}: {}", what,
      error == beast::error::timeout ? "the client stalled or crawled past --timeout" : error.message()));
}

void check_sent(const std::tuple<beast::error_code, std::size_t>& result) {
  check_transfer(std::get<0>(result), "cannot send the answer");
}

// Ends the handler of a HEAD request once all that is left to make is the body.
struct HeadIsKnown : std::exception {};

// One request and its answer. The coroutine and the handler's thread take turns with it.
class Exchange {
 public:
  explicit Exchange(Connection& connection)
      : connection_(connection),
        service_(connection.service),
        watch_(connection.stream.socket().native_handle(), service_.stopping),
        body_(service_.options.scratch_folder),
        request_{.header = [this](std::string_view name) { return parser_.header(name); }, .body = body_},
        response_{.body = formats::OutputBuffer([this](std::string_view part) { stream_from_handler(part); }),
                  .context = [this] { interrupt_handler(); }} {}

  // Returns whether the connection can carry another request.
  awaitable<bool> run() {
    bool broken = false;
    try {
      const bool asked = co_await read_head();
      if (!asked) {
        co_await connection_.timed().finish_sending();
        co_return false;
      }
      co_await handle();
    } catch (const HeadIsKnown&) {
      body_skipped_ = true;
    } catch (const std::exception& exception) {
      const Error failure = to_error(exception);
      connection_.idle = false;
      broken = streaming_ || !connection_.stream.socket().is_open();
      answer_with(response_, failure);
      if (dynamic_cast<const UnknownCoding*>(&exception) != nullptr) response_.status = 501;
      log_failure(request_, response_.status, failure);
    }
    if (response_.on_made) response_.on_made();
    if (body_.is_on_disk()) {  // A failed request has left it, and freeing it waits for the disk.
      const std::function<void()> free_body = [&] { body_.clear(); };
      co_await on_worker(free_body);
    }
    // The client can tell that a stream was cut: by the missing last chunk, or else by a reset.
    if (broken) co_return false;
    try {
      co_await finish_answer();
    } catch (const Error& failure) {
      log_failure(request_, 400, failure);
      co_return false;
    }
    if (!keep_alive_) co_await close();
    co_return keep_alive_;
  }

 private:
  // Returns false if the connection ends before a request begins.
  awaitable<bool> read_head() {
    connection_.idle = true;
    connection_.timed();
    for (parse_received(); !parser_.has_head(); parse_received()) {
      const beast::error_code error = co_await receive();
      if (error && !parser_.has_begun()) co_return false;
      check_transfer(error, "cannot read the request as HTTP/1.1");
    }
    connection_.idle = false;
    request_.method = parser_.method();
    request_.target = parser_.target();
    co_return true;
  }

  awaitable<void> handle() {
    if (connection_.slot.turned_away) {
      throw Error(ErrorCode::overloaded,
                  fmt::format("the server has its limit of {} connections; close some, or try again shortly",
                              service_.options.max_connections));
    }
    if (request_.target == "*") {  // OPTIONS * only asks whether the server is there.
      response_.status = 204;
      co_return;
    }
    const Handler handler = service_.options.router(request_, response_);
    if (!parser_.is_whole()) co_await read_body();
    const std::function<void()> work = [&] {
      const std::function<void()> probe = [this] { probe_from_handler(); };
      watch_.start(response_.changes_data ? nullptr : probe);
      try {
        handler();
      } catch (...) {
        if (sending_.valid()) sending_.wait();
        throw;
      }
      if (sending_.valid()) sending_.get();
      body_.clear();  // Freeing a large file waits for the disk, so it is done here.
    };
    co_await on_worker(work);
  }

  awaitable<void> read_body() {
    check_body_size(parser_.announced_length());
    if (parser_.speaks_1_1() && ascii_lower(parser_.header("Expect")) == "100-continue")
      check_sent(co_await connection_.timed().write(kContinue));
    std::string& parsed = parser_.body();
    const std::function<void()> keep = [&] {
      body_.append(parsed);
      parsed.clear();
    };
    for (std::uint64_t renew_at = 0;;) {
      parse_received();
      check_body_size(body_.size() + parsed.size());
      if (body_.find_room_for(parsed.size())) {
        keep();
      } else {
        co_await on_worker(keep);
      }
      if (parser_.is_whole()) co_return;
      if (body_.size() >= renew_at) {
        connection_.timed();
        renew_at = body_.size() + kLeastProgress;
      }
      check_transfer(co_await receive(), "cannot read the whole body");
    }
  }

  awaitable<beast::error_code> receive() {
    const auto [error, bytes] =
        co_await connection_.stream.read_some(connection_.unparsed.prepare(kReadBytes));
    connection_.unparsed.commit(bytes);
    co_return error;
  }

  void parse_received() {
    beast::flat_buffer& unparsed = connection_.unparsed;
    unparsed.consume(parser_.parse({static_cast<const char*>(unparsed.data().data()), unparsed.size()}));
  }

  void check_body_size(std::uint64_t bytes) const {
    if (bytes <= service_.options.max_body) return;
    throw Error(ErrorCode::too_large,
                fmt::format("the body is larger than {} bytes; send it in parts, or raise --max-body",
                            service_.options.max_body));
  }

  // Runs the work on a worker thread, suspends until it is done, and rethrows what it threw.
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

  void interrupt_handler() {
    // A handler that has begun its body, or has chosen a type for rows, has accepted the request.
    if (is_head() && (!response_.body.view().empty() || response_.content_type != kJsonType))
      throw HeadIsKnown();
    watch_.check();
  }

  // The handler goes on while the part is sent, but waits for the one before it. The part's last byte stays
  // behind, so that there is always something to probe the client with.
  void stream_from_handler(std::string_view part) {
    if (is_head()) throw HeadIsKnown();
    if (part.empty()) return;
    {
      const std::lock_guard lock(sending_mutex_);
      if (sending_.valid()) sending_.get();
      if (!std::exchange(streaming_, true))
        add_head(parser_.speaks_1_1() ? BodyEnd::last_chunk : BodyEnd::close);
      answer_.add_body(held_back_);
      answer_.add_body(part.substr(0, part.size() - 1));
      held_back_ = part.back();
      sending_ = asio::co_spawn(connection_.stream.get_executor(), send(), asio::use_future);
    }
    watch_.check();
  }

  // Sends the next few bytes of the answer, which are known whatever the handler goes on to do. A client that
  // has closed its connection replies with a reset, which ClientWatch then sees.
  void probe_from_handler() {
    const std::lock_guard lock(sending_mutex_);
    if (sending_.valid()) sending_.get();
    answer_.add_body(std::exchange(held_back_, {}));
    sending_ = asio::co_spawn(connection_.stream.get_executor(), send(), asio::use_future);
  }

  awaitable<void> finish_answer() {
    if (!streaming_) add_head(body_skipped_ || response_.status == 204 ? BodyEnd::none : BodyEnd::length);
    if (!is_head()) {
      answer_.add_body(held_back_);
      answer_.add_body(response_.body.view());
    }
    answer_.finish();
    co_await send();
    if (answer_.body_end() == BodyEnd::close) connection_.stream.reset_on_close(false);
  }

  void add_head(BodyEnd end) {
    keep_alive_ = parser_.is_whole() && parser_.wants_keep_alive() && end != BodyEnd::close &&
                  !service_.stopping && !connection_.slot.turned_away;
    answer_.add_head(response_, parser_.speaks_1_1(), keep_alive_, end);
  }

  awaitable<void> send() {
    // Until its last byte has been written, an orderly close would make such a stream look whole.
    if (answer_.body_end() == BodyEnd::close) connection_.stream.reset_on_close(true);
    check_sent(co_await connection_.timed().write(answer_.unsent()));
    answer_.mark_sent();
  }

  // Closing with input unread would reset the connection, and the client would lose what it has not yet read
  // of its answer.
  awaitable<void> close() {
    co_await connection_.timed().finish_sending();
    if (parser_.is_whole()) connection_.stream.expires_after(kTimeForStrayBytes);
    connection_.unparsed.clear();
    co_await connection_.stream.discard_input(connection_.unparsed.prepare(kReadBytes));
  }

  bool is_head() const { return parser_.method() == "HEAD"; }

  Connection& connection_;
  Service& service_;
  RequestParser parser_;
  ClientWatch watch_;
  Spool body_;
  Request request_;
  Response response_;
  AnswerWriter answer_;
  std::string held_back_;     // The last byte of a stream so far.
  std::mutex sending_mutex_;  // Any of the handler's threads may probe.
  std::future<void> sending_;
  bool streaming_ = false;
  bool body_skipped_ = false;
  bool keep_alive_ = false;
};

awaitable<void> serve_requests(Connection& connection) {
  connection.stream.socket().set_option(tcp::no_delay(true));
  for (bool open = co_await connection.timed().handshake(); open && !connection.service.stopping;) {
    Exchange exchange(connection);
    open = co_await exchange.run();
  }
}

}  // namespace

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
