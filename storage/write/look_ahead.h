#pragma once

#include "base/spill.h"
#include "formats/row/rows.h"
#include "storage/maintenance/flusher.h"
#include "storage/replicas/replica_loan.h"
#include "storage/write/foresight.h"

namespace nearjoin::storage {

// Cuts a large request of codes into windows, and makes the foresight of each. A window is many times the
// size of a commit. So its rows meet each other in one sweep, which is cheaper than probing, and an index on
// disk is read once for them all.
class LookAhead {
 public:
  static bool pays(const Version& version, const formats::RowSet& rows);

  // Reads all the rows once.
  LookAhead(CollectionState& state, Flusher& flusher, const formats::RowSet& rows);

  // Takes the operations of the next rows. Prepares those of them that lie in one window, and their request,
  // and returns how many they are.
  std::size_t prepare(std::span<Operation> operations, const QueryContext& context);

 private:
  void open_window(const QueryContext& context);
  void foresee(std::size_t rows, const QueryContext& context);
  std::vector<std::uint64_t> read_id_hashes(const Version& version, std::size_t rows) const;

  const CollectionState& state_;
  Flusher& flusher_;
  MemoryLease lease_;
  ReplicaLoan loan_;
  std::uint64_t most_rows_ = UINT64_MAX;  // of a window, as far as the earlier ones have shown
  bool has_many_hits_ = false;            // so that windows need all the memory that they can get
  SpilledStrings values_;
  SpilledBytes id_hashes_;  // one for each row; 0 if it has no id
  std::uint64_t next_row_ = 0;
  std::uint64_t window_begin_ = 0;
  std::uint64_t window_end_ = 0;
  std::optional<Foresight> foresight_;
};

}  // namespace nearjoin::storage
