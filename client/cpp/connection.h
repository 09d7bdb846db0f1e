#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "nearjoin/client.h"

// HTTP/1.1, one exchange at a time. A failure of the network is thrown as Error.
namespace nearjoin::client {

struct Head {
  unsigned status = 0;
  std::chrono::seconds retry_after{0};
  bool before_body = false;  // the server answered without having been sent the body
};

class Connection {
 public:
  virtual ~Connection() = default;

  // Returns when the answer's head has come. `patience` bounds each silence of this exchange; zero does not.
  virtual Head send(const Request& request, std::chrono::milliseconds patience) = 0;
  // The next part of the answer's body, which lasts until the next call. Empty once all of it has come.
  virtual std::string_view read() = 0;
  // Whether the last exchange is complete and the server has not hung up since.
  virtual bool is_reusable() = 0;
};

// Opens a connection each time it is called, from any thread.
using Dialer = std::function<std::unique_ptr<Connection>()>;

// Throws bad_request for a URL, key or CA file that cannot be used.
Dialer make_dialer(const ClientOptions& options);

}  // namespace nearjoin::client
