// Prints the table of routes, with their options, as JSON for test_reference.py.

#include <iostream>
#include <nlohmann/json.hpp>

#include "server/routes/route_table.h"

int main() try {
  constexpr std::array kAccess{"open", "read", "write"};
  nlohmann::json routes;
  for (const nearjoin::server::Route& route : nearjoin::server::route_table()) {
    nlohmann::json parameters = nlohmann::json::object();
    for (const nearjoin::engine::Option& option : route.parameters) {
      parameters[option.name] = {{"type", option.type_name()},
                                 {"choices", option.choices},
                                 {"default", option.by_default},
                                 {"least", option.least},
                                 {"required", option.required}};
    }
    routes.push_back({{"access", kAccess.at(static_cast<std::size_t>(route.permission))},
                      {"method", route.method},
                      {"path", route.pattern},
                      {"parameters", parameters}});
  }
  std::cout << routes;
} catch (const std::exception& failure) {
  std::cerr << failure.what();
  return 1;
}
