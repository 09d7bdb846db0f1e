#pragma once

#include <exception>

#include "base/error.h"
#include "server/http/response.h"

namespace nearjoin::server {

// Options go by the names of their parameters, and steps speak of headers, curl and the server's flags.
Wording http_wording();

// An exception of any other type counts as internal.
Error to_error(const std::exception& exception);

// Replaces the status and the body with the error's. Headers stay.
void answer_with(Response& response, const Error& error);

void log_failure(const Request& request, unsigned status, const Error& error);

}  // namespace nearjoin::server
