#pragma once

#include "server/http/response.h"
#include "storage/database.h"

// The answers that are about the server itself, and so are no verbs.
namespace nearjoin::server {

void send_health(const storage::Database& database, Response& response);
void send_access(bool may_write, Response& response);
void send_openapi(Response& response);
// Throws not_found.
void send_console_file(std::string_view name, Response& response);

}  // namespace nearjoin::server
