#include "storage/load.h"

#include "storage/catalog.h"
#include "storage/saved_heat.h"
#include "storage/upkeep/flush.h"
#include "storage/upkeep/repartition.h"

namespace nearjoin::storage {

std::shared_ptr<Collection> load_collection(const Definition& definition, SharedResources& shared) {
  const DiskView disk(shared.disk);
  Version version = load_version(definition, disk, shared.budget);
  version.partitions = load_partitions(version, disk);
  auto collection = std::make_shared<Collection>(shared, std::move(version));
  CollectionState& state = collection->state();
  state.uncompacted = load_uncompacted(definition.owner, disk);
  load_heat(*state.current());
  replay_journal(state);
  return collection;
}

std::vector<std::shared_ptr<Collection>> load_collections(SharedResources& shared) {
  std::vector<std::shared_ptr<Collection>> collections;
  for (const Definition& definition : load_definitions(DiskView(shared.disk)))
    collections.push_back(load_collection(definition, shared));
  return collections;
}

}  // namespace nearjoin::storage
