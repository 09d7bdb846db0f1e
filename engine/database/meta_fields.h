#pragma once

#include "engine/options.h"
#include "storage/read/snapshot.h"

// Records need not have the same fields, so a filter may name one that none has yet. These refuse such a
// field, with those that there are, where it must be a mistake or would do harm.
namespace nearjoin::engine {

// Refuses a field that makes the records' id or value, and so is not in their meta.
index::Filter filter_over(const storage::Snapshot& snapshot, const Parameters& parameters);
// Also refuses the empty filter, and a condition that all records pass because they lack its field.
index::Filter filter_to_delete_from(const storage::Snapshot& snapshot, const Parameters& parameters);

// The records of either collection may have the field.
void require_across(const storage::Snapshot& snapshot, const storage::Snapshot* other,
                    std::string_view field);

}  // namespace nearjoin::engine
