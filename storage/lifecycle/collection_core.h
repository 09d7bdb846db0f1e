#pragma once

#include "storage/maintenance/repartitioner.h"
#include "storage/maintenance/replanner.h"
#include "storage/write/write_queue.h"

namespace nearjoin::storage {

// An open collection, as the rest of storage knows it: its state, and the parts that work on that. Each part
// has a lock of its own and calls only parts that are declared before it, so no two locks wait for each
// other.
struct CollectionCore {
  // `sync` says whether its commits are synced.
  CollectionCore(SharedResources& shared, Version version, Sync sync)
      : durability(sync), state(shared, std::move(version)) {}

  // Opens a collection that is on the disk, and replays its journal. It writes nothing.
  static std::shared_ptr<CollectionCore> load(const Definition& definition, SharedResources& shared);

  StoreCounts store(const formats::RowSet& rows, const StoreOptions& options, const OutcomeSink& sink,
                    const QueryContext& context);
  void drop() { state.drop(durability); }

  const Sync durability;
  CollectionState state;
  Flusher flusher{state};
  Compactor compactor{state, flusher};
  Replanner replanner{state, flusher};
  Repartitioner repartitioner{state};
  WriteQueue writes{state, flusher, compactor, durability};
};

using Cores = std::vector<std::shared_ptr<CollectionCore>>;

Cores load_collections(SharedResources& shared);

}  // namespace nearjoin::storage
