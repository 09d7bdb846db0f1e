#pragma once

#include "index/model/settings.h"

// The metrics that weigh words. Their weights come from a rule's tables, so only its clauses can name them.
namespace nearjoin::index {

extern const Metric kCosine;
extern const Metric kFuzzy;  // which has no keys, and so is only for a score

extern const Setting kWordWeightsSetting;

}  // namespace nearjoin::index
