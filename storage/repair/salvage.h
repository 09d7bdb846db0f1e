#pragma once

#include "storage/collection.h"

namespace nearjoin::storage {

// As copy_collection(), for a database that has lost writes. RocksDB flushes its families one by one, so the
// records may be newer or older than the catalog and the links. This takes every record that is on disk, and
// the links whose ends both are.
void salvage_collection(const Snapshot& from, Collection& to);

}  // namespace nearjoin::storage
