#pragma once

#include "engine/options.h"
#include "index/model/settings.h"

namespace nearjoin::engine {

// A collection's settings, with the `date_order` and `decimal` that one call gives for its own values.
index::Settings with_conventions(index::Settings settings, const Parameters& given);

}  // namespace nearjoin::engine
