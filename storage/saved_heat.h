#pragma once

#include "storage/collection_state.h"

namespace nearjoin::storage {

// So that after a restart the hot ranges return first.
void save_heat(CollectionState& state);
void load_heat(const Version& version);

}  // namespace nearjoin::storage
