#pragma once

#include <exception>
#include <span>

#include "base/error.h"
#include "formats/write/json_writer.h"
#include "server/http/response.h"

namespace nearjoin::server {

// An exception of any other type counts as internal.
Error to_error(const std::exception& exception);

// Replaces the status and the body with the error's. Headers stay.
void answer_with(Response& response, const Error& error);

void log_failure(const Request& request, unsigned status, const Error& error);

void write_row_errors(formats::JsonWriter& json, std::span<const RowError> errors);

}  // namespace nearjoin::server
