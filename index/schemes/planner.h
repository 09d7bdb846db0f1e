#pragma once

#include <algorithm>

#include "base/strings.h"
#include "index/schemes/scheme_factory.h"

namespace nearjoin::index {

// The plan that is predicted to be fastest, among those of the algorithm that the settings ask for.
Plan choose_plan(const Settings& settings, const Workload& workload);

// Throws too_costly, with the predicted cost and a better choice, if the settings force an algorithm that
// cannot finish. Call it before the work starts.
void refuse_if_hopeless(const Settings& settings, const Workload& workload);

// Whether `candidate` is so much faster than `current` that building it pays.
bool is_worth_rebuilding(const Settings& settings, const Workload& workload, const Plan& current,
                         const Plan& candidate);

// What each algorithm would cost. The chosen one is that of `in_use`, or else the one that choose_plan picks.
Forecast forecast(const Settings& settings, const Workload& workload, const Plan* in_use = nullptr);

// Both of these throw `internal` for a plan that is damaged, or is not one for these settings.
std::unique_ptr<Scheme> make_scheme(const Settings& settings, const Plan& plan);
Plan plan_from_json(const Settings& settings, const nlohmann::json& object);
nlohmann::json plan_to_json(const Settings& settings, const Plan& plan);

}  // namespace nearjoin::index
