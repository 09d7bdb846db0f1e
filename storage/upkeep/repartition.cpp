#include "storage/upkeep/repartition.h"

#include "storage/catalog.h"
#include "storage/graph/partitions.h"
#include "storage/graph/primaries.h"

namespace nearjoin::storage {
namespace {

// A build waits for a pause in the writes, unless this share of the records has changed. Either way building
// takes at most a tenth of the time.
constexpr std::chrono::seconds kPause{3};
constexpr std::uint64_t kChangedOneIn = 20;
constexpr unsigned kRestForAUnitOfWork = 9;

bool is_due(const CollectionState& state) {
  const auto version = state.current();
  const auto now = CollectionState::Clock::now();
  if (!*version->graph_is_queried || now < state.next_partitioning) return false;
  if (!version->partitions) return true;
  const ChangeMarks& marks = version->partitions->marks();
  const std::uint64_t changed = marks.count() + version->counters.next_seq - marks.end();
  return changed > 0 &&
         (changed * kChangedOneIn >= version->counters.records || now - state.last_commit.load() >= kPause);
}

// From then on commits mark what they change.
std::shared_ptr<const Version> begin_marking(CollectionState& state) {
  const std::scoped_lock writing(state.writing);
  state.update(Sync::no, [](Version& next, Batch& /*batch*/) {
    next.next_marks = std::make_shared<ChangeMarks>(next.counters.next_seq);
    *next.graph_is_queried = false;
  });
  return state.current();
}

void switch_to(CollectionState& state, Owner owner, Manifest manifest) {
  Owner replaced = 0;
  state.update(Sync::yes, [&](Version& next, Batch& batch) {
    replaced = next.definition->graph_owner;
    if (replaced != 0) batch.erase_owner(replaced);
    batch.put(manifest_space(owner), 0, manifest.encode());
    next.partitions =
        std::make_shared<Partitions>(owner, std::move(manifest), std::exchange(next.next_marks, nullptr));
    redefine(next, batch, [&](Definition& definition) { definition.graph_owner = owner; });
  });
  if (replaced != 0) state.shared.note_erased(replaced);
}

// The caller holds `state.partitioning`.
void build(CollectionState& state, const PartitionOptions& options, const QueryContext& context) {
  const auto started = CollectionState::Clock::now();
  const auto version = begin_marking(state);
  const Owner owner = state.shared.next_owner++;
  const QueryContext unless_dropped = context.also_checking([&] { state.throw_if_dropped(); });
  try {
    switch_to(state, owner, write_primaries(*version, options, owner, state.shared.disk, unless_dropped));
  } catch (...) {
    if (!state.dropped())
      state.update(Sync::no, [](Version& next, Batch& /*batch*/) { next.next_marks.reset(); });
    state.shared.erase(owner);
    throw;
  }
  const auto now = CollectionState::Clock::now();
  state.next_partitioning =
      now + std::max<CollectionState::Clock::duration>(kRestForAUnitOfWork * (now - started), kPause);
}

}  // namespace

void repartition(CollectionState& state, const PartitionOptions& options, const QueryContext& context) {
  const std::scoped_lock lock(state.partitioning);
  build(state, options, context);
}

void repartition_if_due(CollectionState& state, const QueryContext& context) {
  const std::unique_lock lock(state.partitioning, std::try_to_lock);
  if (!lock.owns_lock() || !is_due(state)) return;
  const auto partitions = state.current()->partitions;
  build(state, partitions ? partitions->manifest().options : PartitionOptions{}, context);
}

std::shared_ptr<Partitions> load_partitions(const Version& version, const DiskView& disk) {
  const Owner owner = version.definition->graph_owner;
  if (owner == 0) return nullptr;
  Manifest manifest = Manifest::decode(disk.get(manifest_space(owner), 0).value_or(""));
  auto marks = std::make_shared<ChangeMarks>(manifest.end);
  if (manifest.commits != version.counters.commits) marks->mark_all_changed();
  return std::make_shared<Partitions>(owner, std::move(manifest), std::move(marks));
}

}  // namespace nearjoin::storage
