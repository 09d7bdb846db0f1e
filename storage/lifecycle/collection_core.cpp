#include "storage/lifecycle/collection_core.h"

#include "index/schemes/planner.h"
#include "storage/state/catalog.h"

namespace nearjoin::storage {

std::shared_ptr<CollectionCore> CollectionCore::load(const Definition& definition, SharedResources& shared) {
  auto core = std::make_shared<CollectionCore>(
      shared, load_version(definition, DiskView(shared.disk), shared.budget), Sync::yes);
  load_heat(*core->state.current());
  core->state.apply(ReplayJournal{});
  return core;
}

StoreCounts CollectionCore::store(const formats::RowSet& rows, const StoreOptions& options,
                                  const OutcomeSink& sink, const QueryContext& context) {
  if (rows.count > kFirstPlanValues && !options.lines_are_seqs)
    index::refuse_if_hopeless(state.current()->settings(), {index::Use::stored, rows.count, rows.sample});
  replanner.replan_for_arrival(rows, context);
  return writes.store(rows, options, sink, context);
}

Cores load_collections(SharedResources& shared) {
  Cores cores;
  for (const Definition& definition : load_definitions(DiskView(shared.disk)))
    cores.push_back(CollectionCore::load(definition, shared));
  return cores;
}

}  // namespace nearjoin::storage
