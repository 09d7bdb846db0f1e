#pragma once

#include <string>
#include <vector>

#include "storage/state/version.h"

namespace nearjoin::storage {

// Says where a version's derived data differs from what its records and links imply. It takes about as long
// as their self-join, and some 40 bytes of memory for each record in a group.
std::vector<std::string> audit(const Version& version);

}  // namespace nearjoin::storage
