#pragma once

#include "storage/collection.h"
#include "tests/support/scenario.h"
#include "tests/support/transcript.h"

// Each function holds one part of a collection's behaviour against the model, and fails the running test
// where they differ.
namespace nearjoin::storage {

// These two write to both. The model learns the ids that the collection assigns.
void check_store(Collection& collection, Model& model, const std::vector<PlainRow>& rows,
                 const StoreOptions& options);
void check_remove(Collection& collection, Model& model, const std::vector<std::string>& ids);

void check_records(const Snapshot& snapshot, const Model& model);
void check_groups(const Snapshot& snapshot, const Model& model);
void check_pairs(const Snapshot& snapshot, const Model& model, std::optional<index::Distance> threshold);
void check_pairs_with(const Snapshot& snapshot, const Model& model, const Snapshot& other,
                      const Model& other_model, std::optional<index::Distance> threshold);
void check_search(const Snapshot& snapshot, const Model& model, const std::vector<std::string>& queries,
                  const SearchOptions& options);

// Gets and searches by ids, known or not.
void check_ids(const Snapshot& snapshot, const Model& model, const std::vector<std::string>& ids,
               const SearchOptions& options);

// Sorted.
Transcript pairs_of(const Model& model);

}  // namespace nearjoin::storage
