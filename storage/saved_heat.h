#pragma once

#include "storage/state.h"

namespace nearjoin {

// So that after a restart the hot ranges return first.
void save_heat(State& state);
void load_heat(const Version& version);

}  // namespace nearjoin
