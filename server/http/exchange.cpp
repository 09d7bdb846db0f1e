// An exchange is a coroutine on a network thread, which must never block. It reads the head, lets the router
// pick a handler or refuse, spools the body, waits for memory, runs the handler on a worker thread while
// watching the client, and sends the answer.
//
// An answer that fits the handler's buffer is sent whole once the handler has returned. A longer one is
// streamed: the worker hands each part to the network thread and goes on with the next. If the handler fails
// after that, the status has gone out, so the connection is dropped in a way that the client can tell from a
// complete answer.

#include "server/http/exchange.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_future.hpp>
#include <mutex>

#include "base/cancellation.h"
#include "base/memory_claim.h"
#include "base/text.h"
#include "server/http/answer_writer.h"
#include "server/http/client_watch.h"
#include "server/http/failure.h"
#include "server/http/request_parser.h"
#include "server/http/signal.h"
#include "storage/memory/allocator.h"

namespace nearjoin::server {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using Clock = std::chrono::steady_clock;

namespace {

// A body is read in large parts while there is memory for them.
constexpr std::size_t kSmallRead = std::size_t{2} << 10;
constexpr std::size_t kLargeRead = std::size_t{64} << 10;

constexpr std::uint64_t kSmallMessageBytes = std::uint64_t{4} << 10;

// An upload must advance by this much within each time-out, so that a trickle cannot hold a connection.
constexpr std::uint64_t kLeastProgress = std::uint64_t{64} << 10;
constexpr std::chrono::seconds kTimeForStrayBytes{2};
constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";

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
        watch_(service_.stopping, [this] { return probe(); }),
        buffers_(service_.options.memory.buffers),
        body_(service_.options.memory.buffers),
        memory_(service_.options.memory, service_.options.timeout),
        request_{.header = [this](std::string_view name) { return parser_.header(name); },
                 .body = body_,
                 .memory = memory_},
        response_{.body =
                      formats::OutputBuffer([this](std::string_view part) { stream_from_handler(part); })} {}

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
    free_read_buffers();
    const std::function<void()> free_body = [&] { body_.clear(); };
    if (body_.is_on_disk()) {  // A failed request has left it, and freeing it waits for the disk.
      co_await on_spooler(free_body);
    } else {
      free_body();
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
      count_head();
      const beast::error_code error = co_await receive(kSmallRead);
      if (error && !parser_.has_begun()) co_return false;
      check_transfer(error, "cannot read the request as HTTP/1.1");
    }
    connection_.idle = false;
    request_.method = parser_.method();
    request_.target = parser_.target();
    count_head();
    co_return true;
  }

  // A large head takes memory beyond the connection's own, as do the requests that a client has sent ahead.
  void count_head() const {
    const std::uint64_t held = parser_.head_memory() + connection_.unparsed.capacity();
    const std::uint64_t beyond = held - std::min(held, 2 * kSmallMessageBytes);
    if (beyond == connection_.counted_beyond) return;
    if (!connection_.slot.memory->resize(memory_of_a_connection(service_.options) + beyond))
      throw Error(ErrorCode::overloaded,
                  "the server has no memory left for so large a head; try again shortly");
    connection_.counted_beyond = beyond;
  }

  awaitable<void> handle() {
    if (const std::string& cause = connection_.slot.turned_away; !cause.empty())
      throw Error(ErrorCode::overloaded, cause + "; close some, or try again shortly");
    if (request_.target == "*") {  // OPTIONS * only asks whether the server is there.
      response_.status = 204;
      co_return;
    }
    const Handler handler = service_.options.router(request_, response_);
    if (!parser_.is_whole()) co_await read_body();
    next_look_ = Clock::now() + ClientWatch::kGracePeriod;
    co_await await_turn();
    co_await run_handler(handler);
  }

  awaitable<void> await_turn() {
    constexpr std::chrono::milliseconds kRetry{100};
    const auto turn = std::make_shared<Signal>(connection_.stream.get_executor());
    if (memory_.ask(response_.work, body_.size(), [turn] { turn->set(); })) co_return;
    for (const auto deadline = Clock::now() + service_.options.timeout; !memory_.is_granted();) {
      if (watch_.reason() || Clock::now() > deadline) {
        memory_.release();
        throw watch_.reason().value_or(RequestMemory::waited_in_vain());
      }
      co_await turn->wait_until(std::min(next_look_, Clock::now() + kRetry));
      if (Clock::now() >= next_look_) look_at_client();
    }
  }

  awaitable<void> run_handler(const Handler& handler) {
    const auto done = std::make_shared<Signal>(connection_.stream.get_executor());
    std::exception_ptr thrown;
    service_.workers.run([&, done] {
      try {
        work(handler);
      } catch (...) {
        thrown = std::current_exception();
      }
      finish_sending();
      done->set();
    });
    while (true) {
      const bool is_done = co_await done->wait_until(next_look_);
      if (is_done) break;
      look_at_client();
    }
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const Cancelled&) {
      throw watch_.reason().value();
    }
  }

  void look_at_client() {
    next_look_ = Clock::now() + watch_.look(connection_.stream.socket().native_handle());
    // The handler may be waiting for the client, and a stream that is stopped is cut anyway.
    if (watch_.reason() && streaming_) connection_.stream.close();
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
    std::size_t read_bytes = kSmallRead;
    for (std::uint64_t renew_at = 0;;) {
      parse_received();
      check_body_size(body_.size() + parsed.size());
      if (body_.find_room_for(parsed.size())) {
        keep();
      } else {
        co_await on_spooler(keep);
      }
      if (parser_.is_whole()) break;
      if (body_.size() >= renew_at) {
        connection_.timed();
        renew_at = body_.size() + kLeastProgress;
      }
      // A client has to earn large reads, so that those who only begin a body hold little.
      const std::size_t wanted = std::clamp<std::uint64_t>(4 * body_.size(), kSmallRead, kLargeRead);
      if (wanted > read_bytes && buffers_.resize(3 * wanted)) read_bytes = wanted;
      if (connection_.unparsed.size() > kSmallRead && read_bytes == kSmallRead) count_head();
      check_transfer(co_await receive(read_bytes), "cannot read the whole body");
    }
    free_read_buffers();
    count_head();
  }

  void free_read_buffers() {
    std::string().swap(parser_.body());
    if (connection_.unparsed.capacity() > kSmallMessageBytes) connection_.unparsed.shrink_to_fit();
    buffers_.resize(0);
  }

  awaitable<beast::error_code> receive(std::size_t most) {
    const auto [error, bytes] = co_await connection_.stream.read_some(connection_.unparsed.prepare(most));
    connection_.unparsed.commit(bytes);
    co_return error;
  }

  void parse_received() {
    beast::flat_buffer& unparsed = connection_.unparsed;
    unparsed.consume(parser_.parse({static_cast<const char*>(unparsed.data().data()), unparsed.size()}));
  }

  void check_body_size(std::uint64_t bytes) const {
    if (bytes <= service_.options.max_body || is_for_a_peer(response_.work)) return;
    throw Error(ErrorCode::too_large,
                fmt::format("the body is larger than {} bytes; send it in parts, or raise --max-body",
                            service_.options.max_body));
  }

  // Runs work that waits for the disk, suspends until it is done, and rethrows what it threw.
  awaitable<void> on_spooler(const std::function<void()>& task) {
    const auto done = std::make_shared<Signal>(connection_.stream.get_executor());
    std::exception_ptr thrown;
    asio::post(service_.spoolers, [&, done] {
      try {
        task();
      } catch (...) {
        thrown = std::current_exception();
      }
      done->set();
    });
    co_await done->wait_until(Clock::time_point::max());
    if (thrown) std::rethrow_exception(thrown);
  }

  // This and the next three run on the handler's thread.
  void work(const Handler& handler) {
    const CancellationScope until_stopped(watch_.token());
    std::optional<storage::EagerRelease> eager_release;
    const MemoryClaimScope claims([&](std::uint64_t bytes, bool may_wait) {
      memory_.claim(bytes, may_wait);
      // So large a claim leaves no room for the freed pages that the allocator would keep.
      if (!eager_release && bytes > service_.options.memory.largest_claim / 4) eager_release.emplace();
    });
    std::optional<CancellationScope> until_head_is_known;
    if (is_head()) until_head_is_known.emplace(std::function<void()>([this] { end_if_head_is_known(); }));
    handler();
    if (response_.body.view().size() > formats::OutputBuffer::kDrainBytes) response_.body.drain();
    body_.clear();  // Freeing a large file waits for the disk, so it is done here.
  }

  // A handler that has begun its body, or has chosen a type for rows, has accepted the request.
  void end_if_head_is_known() const {
    if (!response_.body.view().empty() || response_.content_type != kJsonType) throw HeadIsKnown();
  }

  // The handler goes on while a part is sent, but waits for the one before it. The part's last byte stays
  // behind, so that there is always something to probe the client with.
  void stream_from_handler(std::string_view bytes) {
    if (is_head()) throw HeadIsKnown();
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, formats::OutputBuffer::kDrainBytes);
      bytes.remove_prefix(part.size());
      const std::lock_guard lock(sending_mutex_);
      if (sending_.valid()) sending_.get();
      if (watch_.token().stop_requested()) throw Cancelled();
      if (!streaming_.exchange(true)) add_head(parser_.speaks_1_1() ? BodyEnd::last_chunk : BodyEnd::close);
      answer_.add_body(held_back_, part.substr(0, part.size() - 1));
      held_back_ = part.back();
      sending_ = asio::co_spawn(connection_.stream.get_executor(), send_or_stop(), asio::use_future);
    }
  }

  void finish_sending() {
    const std::lock_guard lock(sending_mutex_);
    may_probe_ = false;
    if (sending_.valid()) sending_.wait();
  }

  // Sends a byte, to which a client that has closed its connection replies with a reset. Within a stream that
  // is the next byte. Before the status is known it is one out of band, which no reader gets to see.
  bool probe() {
    const std::unique_lock lock(sending_mutex_, std::try_to_lock);
    if (!lock.owns_lock() || !may_probe_ || is_sending()) return false;
    if (!streaming_)
      return ::send(connection_.stream.socket().native_handle(), "\n", 1,
                    MSG_OOB | MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
    answer_.add_body(std::exchange(held_back_, {}));
    sending_ = asio::co_spawn(connection_.stream.get_executor(), send_or_stop(), asio::use_future);
    return true;
  }

  bool is_sending() const {
    return sending_.valid() && sending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

  awaitable<void> finish_answer() {
    if (!streaming_) add_head(body_skipped_ || response_.status == 204 ? BodyEnd::none : BodyEnd::length);
    if (!is_head()) answer_.add_body(held_back_, response_.body.view());
    answer_.finish();
    // The next request need not wait until this client has read, if the answer has room elsewhere.
    response_.body = formats::OutputBuffer(nullptr);
    if (answer_.memory() <= kSmallMessageBytes || buffers_.resize(answer_.memory())) memory_.release();
    co_await send();
    memory_.release();
    if (answer_.body_end() == BodyEnd::close) connection_.stream.reset_on_close(false);
  }

  void add_head(BodyEnd end) {
    keep_alive_ = parser_.is_whole() && parser_.wants_keep_alive() && end != BodyEnd::close &&
                  !service_.stopping && connection_.slot.turned_away.empty();
    answer_.add_head(response_, parser_.speaks_1_1(), keep_alive_, end);
  }

  awaitable<void> send_or_stop() {
    try {
      co_await send();
    } catch (const Error& failure) {
      has_failed_to_send_ = true;
      watch_.stop(failure);
    }
  }

  awaitable<void> send() {
    if (has_failed_to_send_) throw watch_.reason().value();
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
    thread_local std::vector<char> never_read(kLargeRead);
    co_await connection_.stream.discard_input(asio::buffer(never_read));
  }

  bool is_head() const { return parser_.method() == "HEAD"; }

  Connection& connection_;
  Service& service_;
  RequestParser parser_;
  ClientWatch watch_;
  Clock::time_point next_look_;
  MemoryLane::Share buffers_;  // for reading the body, and later for the unsent answer
  Spool body_;
  RequestMemory memory_;
  Request request_;
  Response response_;
  std::mutex sending_mutex_;  // While there is a handler, it guards the next four.
  AnswerWriter answer_;
  std::string held_back_;  // The last byte of a stream so far.
  std::future<void> sending_;
  bool may_probe_ = true;
  std::atomic<bool> streaming_ = false;
  bool has_failed_to_send_ = false;
  bool body_skipped_ = false;
  bool keep_alive_ = false;
};

}  // namespace

awaitable<bool> run_exchange(Connection& connection) {
  Exchange exchange(connection);
  co_return co_await exchange.run();
}

}  // namespace nearjoin::server
