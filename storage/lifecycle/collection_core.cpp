#include "storage/lifecycle/collection_core.h"

#include "base/memory_claim.h"
#include "index/schemes/planner.h"
#include "storage/state/catalog.h"

namespace nearjoin::storage {

std::shared_ptr<CollectionCore> CollectionCore::load(KeyspaceId keyspace, SharedResources& shared,
                                                     std::shared_ptr<FeedEnd> feed_end) {
  const auto stored = [&] {
    const DiskView disk(shared.disk);
    return load_version(load_definition(keyspace, disk), disk, shared.budget);
  };
  auto core = std::make_shared<CollectionCore>(shared, stored(), Sync::yes, std::move(feed_end));
  load_heat(*core->state.current());
  for (CommitNumber next;;) {
    core->state.apply(ReplayJournal{shared.budget.delta_limit, next});
    if (next >= core->state.current()->counters.commits) return core;
    if (shared.disk.takes_new_data()) core->flusher.flush_replayed(next);
  }
}

StoreCounts CollectionCore::store(const formats::RowSet& rows, const StoreOptions& options,
                                  const OutcomeSink& sink, const QueryContext& context) {
  if (rows.count > kFirstPlanValues && !options.lines_are_seqs)
    index::refuse_if_hopeless(state.current()->settings(), {index::Use::stored, rows.count, rows.sample});
  retry_after_claims([&] {
    const auto claims = MemoryClaimScope::without_waiting();
    replanner.replan_for_arrival(rows, context);
  });
  return writes.store(rows, options, sink, context);
}

bool CollectionCore::needs_upkeep() const {
  const auto version = state.current();
  return version->backlog.unflushed > 0 || needs_compacting(*version) || needs_replanning(*version) ||
         needs_partitioning(*version);
}

void for_each_collection(SharedResources& shared, const std::function<void(CollectionCore&)>& visit) {
  for_each_listing(DiskView(shared.disk),
                   [&](const Listing& listing) { visit(*CollectionCore::load(listing.keyspace, shared)); });
}

}  // namespace nearjoin::storage
