#pragma once

#include "server/flags.h"

namespace nearjoin::server {

// Carries out --reindex, then --check, as far as they are given. Prints a line for each collection, and
// throws if the folder is not sound.
void maintain(const Flags& flags);

}  // namespace nearjoin::server
