#pragma once

#include <memory>
#include <vector>

#include "storage/collection.h"
#include "storage/collection_state.h"

namespace nearjoin {

// The collections on the disk, with their journals replayed. Writes nothing.
std::vector<std::shared_ptr<Collection>> load_collections(SharedResources& shared);

}  // namespace nearjoin
