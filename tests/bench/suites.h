#pragma once

#include <nlohmann/json_fwd.hpp>

// The part of each benchmark suite that runs in process. It takes its plan from the Python module of the same
// name, and returns what it measured.
namespace nearjoin {

// Stores the codes in the file `records`, then searches for those in `queries` on one thread. Returns the
// `seconds` of the fastest run and all `matches`, each as [query, distance, id].
nlohmann::json bench_hamming(const nlohmann::json& plan);

}  // namespace nearjoin
