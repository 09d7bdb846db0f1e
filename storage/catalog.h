#pragma once

#include <vector>

#include "storage/version.h"

// The small rows that say what exists: collections, their counters and their tables' key ranges.
namespace nearjoin::storage {

// This records today's versions of the text rules and of ICU, so the collection's text must be up to date.
void save_definition(const Definition& definition, Batch& batch);
// Changes a version's definition, and saves it.
void redefine(Version& next, Batch& batch, const std::function<void(Definition&)>& change);
void save_counters(Owner owner, const Counters& counters, Batch& batch);
// So that a compaction that was due is still due after a restart.
void save_uncompacted(Owner owner, std::uint64_t bytes, Batch& batch);
void save_range(const index::Table& table, const index::KeyRange& range, Batch& batch);

std::vector<Definition> load_definitions(const DiskView& disk);
// Those whose text was derived by other rules than today's, or by another ICU.
std::vector<Definition> load_outdated_definitions(const DiskView& disk);
std::uint64_t load_uncompacted(Owner owner, const DiskView& disk);

// The collection as its primaries have it, with no replicas. The journal may hold more.
Version load_version(const Definition& definition, const DiskView& disk, Budget& budget);

}  // namespace nearjoin::storage
