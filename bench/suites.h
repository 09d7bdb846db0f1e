#pragma once

#include <nlohmann/json_fwd.hpp>

// The part of each benchmark suite that runs in process. It takes its plan from the suite's Python module,
// and returns what it measured.
namespace nearjoin {

// The bytes a second that one thread reads from memory, a cache line at a time: `in_order` and `at_random`.
nlohmann::json bench_bandwidth(const nlohmann::json& plan);

// Stores the codes in the file `records`, searches for those in `queries`, and joins the distinct ones.
// Returns the searches' `seconds`, `probes`, `fingerprints` and `candidates`, all `matches`, each as [query,
// distance, id], and `lookup_scaling` and `join_scaling` as fastest_on_one_and_two_threads gives them.
nlohmann::json bench_hamming(const nlohmann::json& plan);

// Joins the distinct codes in the file `values` with each algorithm. Returns, in a list, the `algorithm`, its
// `predicted` and `counted` costs and its `pairs`.
nlohmann::json bench_costs(const nlohmann::json& plan);

// Times that join on one thread. Returns the algorithm `chosen` by auto, the `pairs`, and the `seconds` of
// each algorithm's fastest run, without those that take over `patience` times as long as auto.
nlohmann::json bench_algorithms(const nlohmann::json& plan);

// Opens the database in `data` and looks up codes from the file `sample` on one thread. The hot set moves
// after each of `phase_ticks`. Returns the lookups a second in each tick of the `phases`, and the database's
// counts.
nlohmann::json bench_rebalancer(const nlohmann::json& plan);

// Partitions the graph in `data` into one set, then two and so on. Returns for each number the share of
// queries that cross, with `complementary` sets and with `reseeded` ones.
nlohmann::json bench_crossings(const nlohmann::json& plan);

// Queries that graph on one thread, with `room` for a share of its partitions, while a hotspot on their
// boundaries moves. Returns the queries a second in each tick.
nlohmann::json bench_hotspot(const nlohmann::json& plan);

}  // namespace nearjoin
