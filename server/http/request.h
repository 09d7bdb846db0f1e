#pragma once

#include <functional>
#include <string_view>

#include "server/http/spool.h"

namespace nearjoin::server {

// A request lasts, with all that it points to, until the answer has been sent.
struct Request {
  std::string_view method;
  std::string_view target;                                        // the path and the query, undecoded
  std::function<std::string_view(std::string_view name)> header;  // empty if absent
  const Spool& body;
};

}  // namespace nearjoin::server
