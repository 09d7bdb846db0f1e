#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/write/output_buffer.h"
#include "server/http/request_memory.h"
#include "server/http/spool.h"

namespace nearjoin::server {

// A request lasts, with all that it points to, until the answer has been sent.
struct Request {
  std::string_view method;
  std::string_view target;                                        // the path and the query, undecoded
  std::function<std::string_view(std::string_view name)> header;  // empty if absent
  const Spool& body;
  RequestMemory& memory;
};

inline constexpr std::string_view kJsonType = "application/json";

// An answer in the making. A body that outgrows its buffer is streamed: the status and headers go out then,
// and writing blocks while the client is behind. For HEAD, the handler is ended by an exception at that
// point, or at its first poll for cancellation after it has begun the body or has set another type than JSON.
struct Response {
  unsigned status = 200;
  std::string content_type{kJsonType};
  std::vector<std::pair<std::string, std::string>> headers;
  formats::OutputBuffer body;
  std::function<void()> on_made;  // if set, called once the answer is made or has failed; must not wait
  Work work = Work::lookup;       // the router says this
};

// Runs on a worker thread once the whole body has arrived and there is memory for the work. It may block, and
// is cancelled once the client has gone or the server is shutting down. If it throws, the client gets the
// error or, if streaming has begun, a stream that is cut short.
using Handler = std::function<void()>;

// Picks the handler from the request's head, or throws to refuse it before its body is read. Runs on a
// network thread, so it must not wait.
using Router = std::function<Handler(const Request&, Response&)>;

}  // namespace nearjoin::server
