#pragma once

#include <array>
#include <string>

#include "storage/version.h"

namespace nearjoin::storage {

// Changes to the directories, in the order in which they were made.
struct DirectoryChanges {
  DirectoryChanges();

  index::Entries& operator[](Directory directory) { return entries[directory]; }

  std::array<index::Entries, kDirectoryCount> entries;
};

// What a commit does to the derived tables. It is stored with the commit and erased once every table's
// primary has it. It depends on no derived state, and applying it again does no harm, so opening replays all
// that remain.
struct JournalEntry {
  std::array<index::RunBuffer, kDirectoryCount> directories;
  index::Postings erased;
  index::Postings added;

  void set_directories(const DirectoryChanges& changes);

  std::string encode() const;
  // The postings' values lie in `bytes`.
  static JournalEntry decode(std::string_view bytes);

  // Returns about how many bytes the tables' deltas gain.
  std::size_t apply(Version& version, index::InsertMode mode) const;
};

}  // namespace nearjoin::storage
