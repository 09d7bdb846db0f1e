#pragma once

#include <mutex>
#include <vector>

#include "client/cpp/connection.h"

namespace nearjoin::client {

// Carries requests over connections that it keeps open, and decides which failures get another try.
class Transport {
 public:
  explicit Transport(const ClientOptions& options) : options_(options), endpoint_(options) {}

  // Hands the answer's body to the sink. `start_over`, if set, undoes what the sink has got; without it, an
  // answer that has begun is never asked for again.
  void send(const Request& request, const ByteSink& sink, const std::function<void()>& start_over);

 private:
  struct Attempt;

  void run(const Request& request, const ByteSink& sink, Attempt& attempt);
  std::unique_ptr<Connection> take_connection();
  void keep(std::unique_ptr<Connection> connection);

  const ClientOptions options_;
  const Endpoint endpoint_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace nearjoin::client
