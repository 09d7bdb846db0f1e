#pragma once

#include <memory>
#include <vector>

#include "storage/collection.h"
#include "storage/collection_state.h"

namespace nearjoin::storage {

// One collection on the disk, or all, with their journals replayed. Both write nothing.
std::shared_ptr<Collection> load_collection(const Definition& definition, SharedResources& shared);
std::vector<std::shared_ptr<Collection>> load_collections(SharedResources& shared);

}  // namespace nearjoin::storage
