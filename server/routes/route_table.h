#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/http/guard.h"
#include "storage/database.h"

namespace nearjoin::server {

struct Call;

struct Route {
  Permission permission;
  std::string_view method;
  std::string_view pattern;                  // {name} and {id} each stand for one segment
  std::vector<std::string_view> parameters;  // any other is refused
  void (*handle)(const Call&);
};

// A test keeps it in agreement with openapi.yaml.
std::span<const Route> route_table();

struct RouterOptions {
  Guard guard;
  std::uint64_t max_body = 0;
  std::size_t max_long_polls = 0;
};

// Answers by the table. The database must outlive the router.
Router make_router(storage::Database& database, const RouterOptions& options);

}  // namespace nearjoin::server
