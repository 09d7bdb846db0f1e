#include "storage/maintenance/compactor.h"

#include <algorithm>
#include <thread>

#include "base/cancellation.h"

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;
using Clock = Backlog::Clock;

constexpr auto kQuietBeforeCompaction = 3s;

// A compaction keeps what any view can see. Those of idle collections move on within this time.
void wait_for_older_views(CollectionState& state) {
  const Disk& disk = state.shared().disk;
  const std::uint64_t moment = disk.moment();
  state.apply(RenewView{});
  const auto deadline = Clock::now() + 1s;
  while (disk.oldest_moment_in_view() < moment && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
}

// Sorts keyspaces into runs that have little between them. Those of a run would share files, so one
// compaction serves them all.
std::vector<std::vector<KeyspaceId>> neighbours_among(std::vector<KeyspaceId> keyspaces, const Disk& disk) {
  constexpr std::uint64_t kMostBytesBetween = 4 << 20;
  std::ranges::sort(keyspaces);
  std::vector<std::vector<KeyspaceId>> runs;
  for (const KeyspaceId keyspace : keyspaces) {
    if (runs.empty() || disk.bytes_between(runs.back().back(), keyspace) > kMostBytesBetween)
      runs.emplace_back();
    runs.back().push_back(keyspace);
  }
  return runs;
}

}  // namespace

bool needs_compacting(const Version& version) {
  const std::uint64_t written = version.backlog.uncompacted;
  return written >= kLeastWorthCompacting && written >= bytes_of_ranges(version) / 2;
}

// One that fails for lack of room may succeed once the others have made some.
void compact_erased(Disk& disk) {
  std::exception_ptr failure;
  for (const std::vector<KeyspaceId>& run : neighbours_among(disk.take_erased(), disk)) {
    stop_if_cancelled();
    try {
      for (const KeyspaceId keyspace : run) {
        if (disk.is_full()) disk.delete_files_of(keyspace);
      }
      disk.compact(run.front(), run.back());
    } catch (const Error&) {
      for (const KeyspaceId keyspace : run) disk.note_erased(keyspace);
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Compactor::compact_if_due(const QueryContext& context) {
  const std::scoped_lock lock(compacting_);
  if (is_due()) compact(context);
}

void Compactor::make_room() {
  const std::scoped_lock lock(compacting_);
  compact_as_room_allows();
}

void Compactor::make_room_if_deletes_need_it() {
  const auto is_needed = [&] {
    return disk_.is_full() && state_.current()->backlog.by_deletes > disk_.room() / 4;
  };
  if (!is_needed()) return;
  const std::scoped_lock lock(compacting_);
  if (is_needed()) compact_as_room_allows();
}

// A trickle of writes counts as quiet, or it would hold space back for ever.
bool Compactor::is_due() {
  const auto version = state_.current();
  const std::uint64_t written = version->backlog.uncompacted;
  if (written < uncompacted_when_busy_ || written - uncompacted_when_busy_ >= kLeastWorthCompacting) {
    uncompacted_when_busy_ = written;
    last_busy_ = Clock::now();
  }
  const bool is_quiet = Clock::now() - last_busy_ >= kQuietBeforeCompaction;
  if (is_quiet && needs_compacting(*version)) return true;
  return version->backlog.by_deletes > 0 && disk_.is_full() && written >= bytes_of_ranges(*version) / 64;
}

void Compactor::compact(const QueryContext& context) {
  Backlog before = state_.current()->backlog;
  if (disk_.is_full()) disk_.flush();  // gives back the logs, which makes room for the deltas
  if (state_.current()->backlog.unflushed > 0) flusher_.flush(context);
  if (disk_.is_full()) wait_for_older_views(state_);
  before.uncompacted = state_.current()->backlog.uncompacted;  // with what the flush has written
  const auto definition = state_.current()->definition;
  for (const auto& run : neighbours_among({definition->keyspace, definition->index_keyspace}, disk_))
    disk_.compact(run.front(), run.back());
  context.check();  // a stop cuts a compaction short
  state_.apply(FinishCompaction{before});
}

void Compactor::compact_as_room_allows() {
  try {
    compact({});
  } catch (const Error& failure) {
    if (failure.code() != ErrorCode::disk_full) throw;
    state_.apply(DeferCompaction{});
  }
}

}  // namespace nearjoin::storage
