#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/options.h"
#include "index/model/settings.h"

namespace nearjoin::engine {

// A collection's settings, with the `date_order` and `decimal` that one call gives for its own values.
index::Settings with_conventions(index::Settings settings, const Parameters& given);

// Moves a `date_order` or `decimal` that stands beside a rule into those of its clauses that have none.
void move_conventions_into_rule(nlohmann::json& settings);

}  // namespace nearjoin::engine
