// The only file that knows Beast.

#include "client/cpp/connection.h"

#include <poll.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <charconv>
#include <sstream>

namespace nearjoin::client {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::milliseconds;

constexpr std::size_t kPartBytes = std::size_t{64} << 10;
// A slow body is sent this often, however little there is, or the server would take it for stalled.
constexpr milliseconds kLongestHold{200};
// A body that may be larger waits for the server's go-ahead.
constexpr std::uint64_t kSentUnasked = std::uint64_t{1} << 20;

struct Server {
  std::string origin;  // for messages
  std::string authority;
  std::string host;
  std::string port;
  std::string prefix;
  std::string api_key;
  bool is_named = false;  // and not given by its address
  milliseconds connect_timeout{};
  std::shared_ptr<asio::ssl::context> tls;
};

// A socket, with or without TLS, whose every step has a time limit. Beast takes it for a blocking stream.
class Wire {
 public:
  explicit Wire(const Server& server) : patience(server.connect_timeout) {
    error_code failure;
    const auto addresses = tcp::resolver(loop_).resolve(server.host, server.port, {}, failure);
    if (!failure) {
      asio::async_connect(socket_, addresses,
                          [&](error_code result, const tcp::endpoint&) { failure = result; });
      await(failure);
    }
    if (!failure) socket_.set_option(tcp::no_delay(true), failure);
    if (!failure && server.tls) failure = shake_hands(server);
    if (failure)
      throw Error(ErrorCode::unreachable, "cannot connect to " + server.origin + ": " + failure.message());
  }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& failure) {
    const asio::mutable_buffer buffer = *asio::buffer_sequence_begin(buffers);
    Outcome outcome;
    tls_ ? tls_->async_read_some(buffer, Report{&outcome})
         : socket_.async_read_some(buffer, Report{&outcome});
    await(outcome.failure);
    failure = outcome.failure;
    return outcome.bytes;
  }
  // Beast requires this form too.
  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers) {
    error_code failure;
    const std::size_t bytes = read_some(buffers, failure);
    if (failure) throw boost::system::system_error(failure);
    return bytes;
  }

  error_code write(std::string_view bytes) {
    Outcome outcome;
    for (; !bytes.empty() && !outcome.failure; bytes.remove_prefix(outcome.bytes)) {
      const asio::const_buffer buffer(bytes.data(), bytes.size());
      tls_ ? tls_->async_write_some(buffer, Report{&outcome})
           : socket_.async_write_some(buffer, Report{&outcome});
      await(outcome.failure);
    }
    return outcome.failure;
  }

  bool is_quiet() {
    pollfd watched{.fd = socket_.native_handle(), .events = POLLIN};
    return socket_.is_open() && poll(&watched, 1, 0) == 0;
  }

  milliseconds patience;

 private:
  struct Outcome {
    error_code failure;
    std::size_t bytes = 0;
  };
  // One type of handler for all steps keeps the code small.
  struct Report {
    Outcome* outcome;
    void operator()(error_code failure, std::size_t bytes = 0) const { *outcome = {failure, bytes}; }
  };

  // Runs the step that has been started, whose handler sets `failure`.
  void await(error_code& failure) {
    loop_.restart();
    patience > milliseconds::zero() ? loop_.run_for(patience) : loop_.run();
    if (loop_.stopped()) return;
    socket_.close(failure);
    loop_.run();
    failure = asio::error::timed_out;
  }

  error_code shake_hands(const Server& server) {
    SSL* const session = tls_.emplace(socket_, *server.tls).native_handle();
    if (SSL_set1_host(session, server.host.c_str()) != 1 ||
        (server.is_named && SSL_set_tlsext_host_name(session, server.host.c_str()) != 1))
      return asio::error::invalid_argument;
    Outcome outcome;
    tls_->async_handshake(asio::ssl::stream_base::client, Report{&outcome});
    await(outcome.failure);
    if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw Error(ErrorCode::untrusted,
                  "the certificate of " + server.origin +
                      " is refused: " + X509_verify_cert_error_string(verdict) +
                      "; it must name that host, and come from an authority of the system or of the CA file");
    }
    return outcome.failure;
  }

  asio::io_context loop_{1};
  tcp::socket socket_{loop_};
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
};

std::string encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string head_of(const Request& request, const Server& server, bool asks_first) {
  std::string target = server.prefix;
  for (const std::string& segment : request.path) target += '/' + encoded(segment);
  if (request.path.empty()) target += '/';
  char separator = '?';
  for (const auto& [name, value] : request.parameters)
    target += std::exchange(separator, '&') + encoded(name) + '=' + encoded(value);

  const http::verb method = http::string_to_verb(request.method);
  if (method == http::verb::unknown)
    throw Error(ErrorCode::bad_request, "the request's method is none of HTTP's");
  http::request<http::empty_body> head(method, target, 11);
  head.set(http::field::host, server.authority);
  if (!server.api_key.empty()) head.set(http::field::authorization, "Bearer " + server.api_key);
  if (request.csv) head.set(http::field::accept, "text/csv");
  if (request.body.gzip) head.set(http::field::content_encoding, "gzip");
  if (asks_first) head.set(http::field::expect, "100-continue");
  if (!request.body.write) {
    head.prepare_payload();
  } else if (request.body.size) {
    head.content_length(*request.body.size);
  } else {
    head.chunked(true);
  }
  return (std::ostringstream() << head.base()).str();
}

std::string as_chunk(std::string_view bytes) {
  return (std::ostringstream() << std::hex << bytes.size() << "\r\n" << bytes << "\r\n").str();
}

class HttpConnection final : public Connection {
 public:
  explicit HttpConnection(std::shared_ptr<const Server> server)
      : server_(std::move(server)), wire_(*server_) {
    received_.reserve(kPartBytes);
  }

  Head send(const Request& request, milliseconds patience) override {
    wire_.patience = patience;
    is_sent_ = false;
    const bool asks_first = request.body.write && request.body.size.value_or(UINT64_MAX) > kSentUnasked;
    std::string unsent = head_of(request, *server_, asks_first);
    try {
      if (asks_first) {
        write(std::exchange(unsent, {}));
        if (read_head() >= 200) return head(/*before_body=*/true);
      }
      write_with_body(std::move(unsent), request.body);
      is_sent_ = true;
    } catch (const HungUp&) {
      // The server may have said why.
    }
    while (read_head() < 200) continue;
    return head(/*before_body=*/false);
  }

  std::string_view read() override {
    auto& body = parser_->get().body();
    body = {.data = part_.data(), .size = part_.size()};
    while (body.size == part_.size() && !parser_->is_done()) {
      error_code failure;
      http::read_some(wire_, received_, *parser_, failure);
      if (failure && failure != http::error::need_buffer) fail(failure);
    }
    return {part_.data(), part_.size() - body.size};
  }

  bool is_reusable() override {
    return is_sent_ && parser_->is_done() && parser_->keep_alive() && received_.size() == 0 &&
           wire_.is_quiet();
  }

 private:
  struct HungUp {};

  void write(std::string_view bytes) {
    const error_code failure = wire_.write(bytes);
    if (failure == asio::error::timed_out) fail(failure);
    if (failure) throw HungUp{};
  }

  // The body's end goes out only after `write` has returned, so the server never takes a failed one for
  // whole.
  void write_with_body(std::string unsent, const Body& body) {
    if (!body.write) return write(unsent);
    std::string part;
    std::uint64_t total = 0;
    const auto frame = [&] {
      if (!part.empty()) unsent += body.size ? part : as_chunk(part);
      part.clear();
    };
    auto flushed = std::chrono::steady_clock::now();
    const auto flush = [&] {
      frame();
      write(std::exchange(unsent, {}));
      flushed = std::chrono::steady_clock::now();
    };
    const auto refuse_size = [] {
      throw Error(ErrorCode::bad_request, "the body is not of the size that it was said to have");
    };
    body.write([&](std::string_view bytes) {
      if ((total += bytes.size()) > body.size.value_or(UINT64_MAX)) refuse_size();
      while (part.size() + bytes.size() > kPartBytes) {
        const std::size_t room = kPartBytes - part.size();
        part += bytes.substr(0, room);
        bytes.remove_prefix(room);
        flush();
      }
      part += bytes;
      if (total != body.size && std::chrono::steady_clock::now() - flushed > kLongestHold) flush();
    });
    if (total != body.size.value_or(total)) refuse_size();
    frame();
    write(body.size ? unsent : unsent + as_chunk(""));
  }

  unsigned read_head() {
    parser_.emplace().body_limit(UINT64_MAX);
    error_code failure;
    http::read_header(wire_, received_, *parser_, failure);
    if (failure) fail(failure);
    return parser_->get().result_int();
  }

  Head head(bool before_body) const {
    const unsigned status = parser_->get().result_int();
    if (status < 300 && parser_->need_eof()) {
      throw Error(ErrorCode::bad_answer, "the answer of " + server_->origin +
                                             " has neither a length nor chunks, so a cut would go unseen");
    }
    const auto wait = parser_->get()[http::field::retry_after];
    unsigned seconds = 0;
    std::from_chars(wait.data(), wait.data() + wait.size(), seconds);
    return {status, std::chrono::seconds(seconds), before_body};
  }

  [[noreturn]] void fail(error_code failure) const {
    if (failure == asio::error::timed_out)
      throw Error(ErrorCode::timed_out, server_->origin + " was silent for longer than the time-out");
    const bool is_garbled = failure.category() == make_error_code(http::error::bad_version).category() &&
                            failure != http::error::end_of_stream && failure != http::error::partial_message;
    if (is_garbled)
      throw Error(ErrorCode::bad_answer, server_->origin + " does not answer in HTTP: " + failure.message());
    throw Error(ErrorCode::cut, "the connection to " + server_->origin +
                                    " ended before the answer was complete: " + failure.message());
  }

  std::shared_ptr<const Server> server_;
  Wire wire_;
  boost::beast::flat_buffer received_;
  std::optional<http::response_parser<http::buffer_body>> parser_;
  std::string part_ = std::string(kPartBytes, 0);
  bool is_sent_ = false;
};

std::shared_ptr<asio::ssl::context> tls_trusting(const std::string& ca_file) {
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  tls->set_verify_mode(asio::ssl::verify_peer);
  error_code failure;
  ca_file.empty() ? tls->set_default_verify_paths(failure) : tls->load_verify_file(ca_file, failure);
  if (failure)
    throw Error(ErrorCode::bad_request,
                "cannot read certificates from '" + ca_file + "': " + failure.message());
  return tls;
}

Server server_of(const ClientOptions& options) {
  using boost::urls::scheme;
  const auto url = boost::urls::parse_absolute_uri(options.url);
  // The URL is not repeated, since it may hold a password.
  if (!url || (url->scheme_id() != scheme::http && url->scheme_id() != scheme::https) ||
      url->encoded_host().empty() || url->has_userinfo() || url->has_query() ||
      (url->has_port() && url->port() != std::to_string(url->port_number())))
    throw Error(ErrorCode::bad_request, "the URL must look like http://HOST:PORT or https://HOST:PORT");
  if (!std::ranges::all_of(options.api_key, [](char c) { return c > ' ' && c <= '~'; }))
    throw Error(ErrorCode::bad_request, "a key must be printable ASCII without spaces or line ends");
  const bool secure = url->scheme_id() == scheme::https;
  if (!secure && !options.ca_file.empty())
    throw Error(ErrorCode::bad_request, "a CA file is given, but the URL does not start with https");

  std::string prefix(url->encoded_path());
  if (prefix.ends_with('/')) prefix.pop_back();
  return {.origin = std::string(url->encoded_origin()),
          .authority = std::string(url->encoded_host_and_port()),
          .host = url->host_address(),
          .port = url->has_port() ? std::string(url->port()) : (secure ? "443" : "80"),
          .prefix = prefix,
          .api_key = options.api_key,
          .is_named = url->host_type() == boost::urls::host_type::name,
          .connect_timeout = options.connect_timeout,
          .tls = secure ? tls_trusting(options.ca_file) : nullptr};
}

}  // namespace

Dialer make_dialer(const ClientOptions& options) {
  return [server = std::make_shared<const Server>(server_of(options))] {
    return std::make_unique<HttpConnection>(server);
  };
}

}  // namespace nearjoin::client
