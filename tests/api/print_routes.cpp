// Prints the route table for test_reference.py: a line of method, path and parameters for each route.

#include <fmt/format.h>

#include "server/routes/route_table.h"

int main() {
  for (const nearjoin::Route& route : nearjoin::route_table()) {
    fmt::print("{} {} {}\n", route.method, route.pattern, fmt::join(route.parameters, " "));
  }
}
