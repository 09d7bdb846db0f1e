#pragma once

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>
#include <unordered_set>

#include "server/http/http_server.h"
#include "server/http/quota.h"
#include "server/http/worker_pool.h"

namespace nearjoin::server {

// All connections share this.
struct Service {
  HttpOptions options;
  WorkerPool workers;
  boost::asio::thread_pool spoolers{2};  // write bodies to the disk
  std::atomic<bool> stopping{false};
};

// A connection's place among those that may be open.
struct Slot {
  Quota::Share share;
  std::unique_ptr<MemoryLane::Share> memory;
  std::string turned_away;  // If not empty, the connection is open only to be told this.
};

// What a connection holds between requests, and through a small one.
std::uint64_t memory_of_a_connection(const HttpOptions& options);

struct Connection;

// Holds the connections of one network thread, and must be used on that thread alone.
class Connections {
 public:
  // Serves the socket's requests in a coroutine until either side ends the connection.
  void serve(boost::asio::ip::tcp::socket socket, Slot slot, Service& service);

  // Ends the connections that are between requests.
  void end_idle();
  void end_all();

 private:
  std::unordered_set<Connection*> open_;
};

}  // namespace nearjoin::server
