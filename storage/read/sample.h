#pragma once

#include "storage/state/version.h"

namespace nearjoin::storage {

// Adds about `count` of the stored values, drawn evenly.
void add_stored_sample(const Version& version, std::size_t count, Values& sample);

}  // namespace nearjoin::storage
