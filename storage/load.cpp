#include "storage/load.h"

#include "storage/catalog.h"
#include "storage/saved_heat.h"
#include "storage/upkeep/flush.h"
#include "storage/upkeep/repartition.h"

namespace nearjoin {

std::vector<std::shared_ptr<Collection>> load_collections(SharedResources& shared) {
  std::vector<std::shared_ptr<Collection>> collections;
  const DiskView disk(shared.disk);
  for (const Definition& definition : load_definitions(disk)) {
    Version version = load_version(definition, disk, shared.budget);
    version.partitions = load_partitions(version, disk);
    CollectionState& state =
        collections.emplace_back(std::make_shared<Collection>(shared, std::move(version)))->state();
    state.uncompacted = load_uncompacted(definition.owner, disk);
    load_heat(*state.current());
    replay_journal(state);
  }
  return collections;
}

}  // namespace nearjoin
