#include "storage/migration.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "storage/catalog.h"
#include "storage/copy.h"
#include "storage/graph/partitions.h"
#include "storage/load.h"
#include "storage/rederiver.h"
#include "storage/upkeep/flush.h"

namespace nearjoin::storage {
namespace {

// A smaller copy is not worth the wait for a compaction.
constexpr std::uint64_t kRecordsWorthMakingRoom = 10'000;

bool would_a_value_change(const Version& version) {
  Rederiver rederiver(version.settings());
  bool changes = false;
  version.for_each_batch([&](const FetchedRecords& batch) {
    for (const StoredRecord& stored : batch.records)
      changes = changes || rederiver.rederive(stored.record).value != stored.record.value;
  });
  return changes;
}

// It has no name yet, so its definition is not saved, and after a crash opening clears it away.
Version empty_twin(Definition definition, SharedResources& shared) {
  definition.name.clear();
  definition.owner = shared.next_owner++;
  definition.index_owner = shared.next_owner++;
  definition.graph_owner = 0;
  return empty_version(definition, shared.budget);
}

// Partitions only make queries faster, so the collection must open even if they cannot be built.
void partition_alike(const Version& old, Collection& twin) {
  if (!old.partitions) return;
  try {
    twin.repartition(old.partitions->manifest().options, {});
  } catch (const Error& failure) {
    spdlog::warn("the collection {} is left without partitions: {}", old.definition->name, failure.what());
  }
}

// This write syncs all before it.
void take_the_place_of(const Definition& old, CollectionState& twin) {
  std::vector<Owner> owners{old.owner, old.index_owner};
  if (old.graph_owner != 0) owners.push_back(old.graph_owner);
  twin.update(Sync::yes, [&](Version& next, Batch& batch) {
    batch.erase(kCollectionsSpace, old.owner);
    for (const Owner owner : owners) batch.erase_owner(owner);
    redefine(next, batch, [&](Definition& definition) { definition.name = old.name; });
  });
  for (const Owner owner : owners) twin.shared.note_erased(owner);
}

void migrate(const Definition& definition, SharedResources& shared) {
  spdlog::info("deriving the text of the collection {} anew", definition.name);
  const auto old = load_collection(definition, shared);
  if (!would_a_value_change(*old->state().current())) {
    old->state().update(Sync::no, [&](Version&, Batch& batch) { save_definition(definition, batch); });
    return;
  }
  // The copy needs the memory of the replayed journal, and the disk space that earlier copies have left.
  flush(old->state());
  const Snapshot from = old->snapshot();
  if (from.record_count() >= kRecordsWorthMakingRoom) {
    for (const Owner owner : shared.take_erased()) shared.disk.compact(owner);
  }
  Collection twin(shared, empty_twin(definition, shared));
  twin.state().durability = Sync::no;
  copy_collection(from, twin);
  flush(twin.state());
  partition_alike(from.version(), twin);
  take_the_place_of(definition, twin.state());
}

}  // namespace

void migrate_text(SharedResources& shared) {
  const std::vector<Definition> outdated = load_outdated_definitions(DiskView(shared.disk));
  for (const Definition& definition : outdated) {
    try {
      migrate(definition, shared);
    } catch (const Error& failure) {
      throw Error(failure.code(),
                  fmt::format("the text of the collection {} could not be derived anew, which "
                              "the next start will try again: {}",
                              definition.name, failure.what()));
    }
  }
}

}  // namespace nearjoin::storage
