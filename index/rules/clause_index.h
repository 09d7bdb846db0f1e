#pragma once

#include <optional>

#include "index/schemes/keyed/key_generator.h"

// The verifier and the keys of a single clause, whatever its metric. Codes, which have an index of their own
// kind when they stand alone, get both here.
namespace nearjoin::index::rules {

std::unique_ptr<keyed::Verifier> verifier_of(const Settings& clause);

// Plans the fastest of the metric's algorithms that have keys, and gives the plan as JSON. Returns nothing if
// none of them fits.
std::optional<nlohmann::json> plan_keys(const Settings& clause, const Workload& workload);

// Throws if the plan is damaged.
keyed::MakeKeyGenerator keys_of(const Settings& clause, const nlohmann::json& plan);

}  // namespace nearjoin::index::rules
