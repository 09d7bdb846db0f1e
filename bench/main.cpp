#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <string_view>

#include "bench/suites.h"

int main(int argc, char** argv) try {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("nearjoin_bench"));
  const std::map<std::string_view, nlohmann::json (*)(const nlohmann::json&)> suites{
      {"hamming", nearjoin::bench_hamming},       {"bandwidth", nearjoin::bench_bandwidth},
      {"costs", nearjoin::bench_costs},           {"algorithms", nearjoin::bench_algorithms},
      {"crossings", nearjoin::bench_crossings},   {"hotspot", nearjoin::bench_hotspot},
      {"rebalancer", nearjoin::bench_rebalancer},
  };
  if (argc != 3 || !suites.contains(argv[1])) {
    std::cerr << "usage: nearjoin_bench SUITE PLAN_AS_JSON\nscripts/bench runs this program.\n";
    return 2;
  }
  std::cout << suites.at(argv[1])(nlohmann::json::parse(argv[2])) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
