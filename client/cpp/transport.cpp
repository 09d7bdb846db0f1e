#include "client/cpp/transport.h"

#include <algorithm>
#include <charconv>
#include <random>
#include <thread>

#include "client/cpp/parse.h"

namespace nearjoin::client {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kMostIdle = 16;
constexpr std::size_t kMostRefusalBytes = std::size_t{4} << 20;
constexpr milliseconds kLongestDelay = std::chrono::seconds(30);

// A repeated write could store rows twice, hide their matches, or undo what another client did in between.
bool changes_nothing(const Request& request) {
  const std::vector<std::string>& path = request.path;
  const bool is_one_shot = path.size() == 2 && (path[1] == "inspect" || path[1] == "dedup" ||
                                                path[1] == "join" || path[1] == "match");
  const bool is_search = path.size() == 4 && path[3] == "search";
  return request.method == "GET" || (request.method == "POST" && (is_one_shot || is_search));
}

// A long poll is silent for as long as it is asked to wait.
milliseconds timeout_for(const Request& request, milliseconds timeout) {
  constexpr double kLongestWait = 86400;
  double seconds = 0;
  for (const auto& [name, value] : request.parameters) {
    if (name == "wait") std::from_chars(value.data(), value.data() + value.size(), seconds);
  }
  if (timeout <= milliseconds::zero() || !(seconds > 0)) return timeout;
  return timeout +
         std::chrono::ceil<milliseconds>(std::chrono::duration<double>(std::min(seconds, kLongestWait)));
}

// A time-out is not among these: the same work would take as long again.
bool is_transient(const Error& failure) {
  return failure.code() == ErrorCode::unreachable || failure.code() == ErrorCode::cut ||
         failure.status() == 502 || failure.status() == 503;
}

// Lengthens a delay by up to a half, so that clients that failed together do not return together.
milliseconds with_jitter(milliseconds delay) {
  std::random_device random;
  return delay + milliseconds(random() % (delay.count() / 2 + 1));
}

// Returns the failure that a refusal reports, whether it comes from nearjoind or from a proxy.
Error refusal_of(unsigned status, std::string_view body) try {
  const auto error = AnswerReader::Json::parse(body).at("error");
  std::vector<RowError> rows;
  if (AnswerReader::has(error, "rows")) AnswerReader::read(error.at("rows"), rows);
  return {named<ErrorCode>(error.at("code").get<std::string>()).value_or(ErrorCode::bad_answer),
          error.at("message").get<std::string>(), status, rows, error.dump()};
} catch (const nlohmann::json::exception&) {
  return {ErrorCode::bad_answer,
          "the answer has status " + std::to_string(status) + " and is not one of nearjoind's; check the URL",
          status};
}

}  // namespace

// How far one try has got, which decides whether another is safe.
struct Transport::Attempt {
  bool is_sent = false;      // The server may have acted on the request.
  bool is_answered = false;  // The sink has been called.
  milliseconds retry_after{0};
};

void Transport::send(const Request& request, const ByteSink& sink, const std::function<void()>& start_over) {
  const bool is_repeatable = changes_nothing(request) && (!request.body.write || request.body.repeatable);
  milliseconds delay = std::max(options_.retry_delay, milliseconds::zero());
  for (unsigned retries = 0;; ++retries, delay = std::min(2 * delay, kLongestDelay)) {
    Attempt attempt;
    try {
      return run(request, sink, attempt);
    } catch (const Error& failure) {
      const bool is_safe = !attempt.is_sent || (is_repeatable && (!attempt.is_answered || start_over));
      if (!is_transient(failure) || !is_safe || retries == options_.retries) throw;
    }
    if (start_over) start_over();
    std::this_thread::sleep_for(with_jitter(std::min(std::max(delay, attempt.retry_after), kLongestDelay)));
  }
}

void Transport::run(const Request& request, const ByteSink& sink, Attempt& attempt) {
  std::unique_ptr<Connection> connection = take_connection();
  connection->start(request, timeout_for(request, options_.timeout));
  attempt.is_sent = true;
  const Head head = connection->finish(request.body);
  if (head.status >= 300) {
    attempt.is_sent = !head.before_body;
    attempt.retry_after = head.retry_after;
    std::string text;
    for (std::string part; text.size() < kMostRefusalBytes && !(part = connection->read()).empty();)
      text += part;
    keep(std::move(connection));
    throw refusal_of(head.status, text);
  }
  for (std::string part; !(part = connection->read()).empty();) {
    attempt.is_answered = true;
    sink(part);
  }
  keep(std::move(connection));
}

std::unique_ptr<Connection> Transport::take_connection() {
  for (const std::lock_guard lock(mutex_); !idle_.empty();) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->is_reusable()) return connection;
  }
  return std::make_unique<Connection>(endpoint_);
}

void Transport::keep(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMostIdle && connection->is_reusable()) idle_.push_back(std::move(connection));
}

}  // namespace nearjoin::client
