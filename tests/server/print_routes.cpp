// Prints the route table for test_reference.py: a line of access, method, path and parameters for each route.

#include <fmt/format.h>

#include "server/routes/route_table.h"

int main() {
  constexpr std::array kAccess{"open", "read", "write"};
  for (const nearjoin::server::Route& route : nearjoin::server::route_table()) {
    fmt::print("{} {} {} {}\n", kAccess.at(static_cast<std::size_t>(route.permission)), route.method,
               route.pattern, fmt::join(route.parameters, " "));
  }
}
