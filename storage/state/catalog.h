#pragma once

#include <vector>

#include "storage/state/version.h"

// The small rows that say what exists: collections, their counters, and their ranges with their heat.
namespace nearjoin::storage {

// This records today's versions of the text rules and of ICU, so the collection's text must be up to date.
void save_definition(const Definition& definition, Batch& batch);
// Erases the definition, and the keyspaces that it names.
void erase_collection(const Definition& definition, Batch& batch);
void save_counters(KeyspaceId keyspace, const Counters& counters, Batch& batch);
// A compaction that was due is then still due after a restart.
void save_uncompacted(KeyspaceId keyspace, std::uint64_t bytes, Batch& batch);
void save_range(const index::Table& table, const index::KeyRange& range, Batch& batch);

std::vector<Definition> load_definitions(const DiskView& disk);
// Returns those whose text was derived by other rules than today's, or by another ICU.
std::vector<Definition> load_outdated_definitions(const DiskView& disk);

// Returns the collection as its primaries have it, with no replicas. The journal may hold more. If commits
// have followed the build of its partitions, those are all marked as out of date.
Version load_version(const Definition& definition, const DiskView& disk, Budget& budget);

// Heat is kept on disk, so that after a restart the hot ranges get their replicas first.
void save_heat(const Version& version, Disk& disk);
void load_heat(const Version& version);

}  // namespace nearjoin::storage
