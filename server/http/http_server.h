#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "server/http/response.h"
#include "server/http/tls.h"

namespace nearjoin::server {

struct Address {
  std::string ip;
  std::uint16_t port = 0;  // 0 picks a free one
  bool is_loopback = false;
};

// Reads HOST:PORT, with an IPv6 host in brackets. Throws bad_request.
Address resolve_address(const std::string& text);

struct HttpOptions {
  Router router;
  MemoryLanes& memory;
  std::uint64_t max_body = 0;
  std::chrono::seconds
      timeout{};  // for a client that is idle or stalls, and for a request that waits its turn
  std::size_t max_connections = 0;  // up to an eighth as many again may be open while they are turned away
  std::size_t max_requests = 0;     // that may run at once
  std::shared_ptr<const Certificate> certificate;  // null for plain HTTP
};

// Serves HTTP/1.1 on threads of its own for as long as it exists.
class HttpServer {
 public:
  // Throws if it cannot listen.
  HttpServer(const Address& address, const HttpOptions& options);
  // Lets short requests finish, interrupts long ones, and waits for every handler to return.
  ~HttpServer();

  const std::string& url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace nearjoin::server
