#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/http/response.h"

namespace nearjoin {

class Database;
struct Call;

struct Route {
  std::string_view method;
  std::string_view pattern;                  // {name} and {id} each stand for one segment
  std::vector<std::string_view> parameters;  // any other is refused
  void (*handle)(const Call&);
};

// A test keeps it in agreement with openapi.yaml.
std::span<const Route> route_table();

// Answers by the table. The database must outlive the router.
Router make_router(Database& database, std::uint64_t max_body);

}  // namespace nearjoin
