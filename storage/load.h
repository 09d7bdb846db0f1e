#pragma once

#include <memory>
#include <vector>

#include "storage/collection.h"
#include "storage/state.h"

namespace nearjoin {

// The collections on the disk, with their journals replayed. Writes nothing.
std::vector<std::shared_ptr<Collection>> load_collections(Shared& shared);

}  // namespace nearjoin
