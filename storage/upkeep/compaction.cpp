#include "storage/upkeep/compaction.h"

#include <thread>

#include "storage/catalog.h"
#include "storage/ranges.h"
#include "storage/upkeep/flush.h"

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;
using Clock = CollectionState::Clock;

constexpr auto kQuietBeforeCompaction = 3s;
constexpr std::uint64_t kLeastWorthCompacting = 1 << 20;

std::uint64_t stored_bytes(const Version& version) {
  std::uint64_t bytes = 0;
  for (const RangeStatus& range : list_ranges(version)) bytes += range.bytes;
  return bytes;
}

// A trickle of writes counts as quiet, or it would hold space back for ever.
bool has_been_quiet(CollectionState& state) {
  const auto now = Clock::now();
  const std::uint64_t written = state.uncompacted;
  if (written < state.uncompacted_when_busy ||
      written - state.uncompacted_when_busy >= kLeastWorthCompacting) {
    state.uncompacted_when_busy = written;
    state.last_busy = now;
  }
  return now - state.last_busy >= kQuietBeforeCompaction;
}

bool is_due(CollectionState& state) {
  const auto has_changed_by = [&](unsigned part) {
    return state.uncompacted >= stored_bytes(*state.current()) / part;
  };
  if (has_been_quiet(state) && state.uncompacted >= kLeastWorthCompacting && has_changed_by(2)) return true;
  return state.written_by_deletes > 0 && state.shared.disk.is_full() && has_changed_by(64);
}

// A compaction keeps what any view can see. Those of idle collections move on within this time.
void wait_for_older_views(CollectionState& state) {
  const Disk& disk = state.shared.disk;
  const std::uint64_t moment = disk.moment();
  state.update(Sync::no, [](Version& /*next*/, Batch& /*batch*/) {});
  const auto deadline = Clock::now() + 1s;
  while (disk.oldest_moment_in_view() < moment && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
}

// The caller holds `state.compacting`.
void compact(CollectionState& state, const QueryContext& context) {
  Disk& disk = state.shared.disk;
  const std::uint64_t by_deletes = state.written_by_deletes;
  if (disk.is_full()) disk.flush();  // gives back the logs, which makes room for the deltas
  if (state.unflushed() > 0) flush(state);
  if (disk.is_full()) wait_for_older_views(state);
  const std::uint64_t written = state.uncompacted;
  const auto definition = state.current()->definition;
  disk.compact(definition->owner);
  disk.compact(definition->index_owner);
  context.check();  // a stop cuts a compaction short
  state.written_by_deletes -= by_deletes;
  state.update(Sync::no, [&](Version& next, Batch& batch) {
    batch.claim = Claim::upkeep;
    save_uncompacted(next.owner(), state.uncompacted -= written, batch);
  });
}

// The caller holds `state.compacting`.
void compact_as_room_allows(CollectionState& state) {
  try {
    compact(state, {});
  } catch (const Error& failure) {
    if (failure.code() != ErrorCode::disk_full) throw;
    state.written_by_deletes = 1;  // the next deletes need not wait, but it is still due
  }
}

}  // namespace

// One that fails for lack of room may succeed once the others have made some.
void compact_erased(SharedResources& shared) {
  std::exception_ptr failure;
  for (const Owner owner : shared.take_erased()) {
    try {
      if (shared.disk.is_full()) shared.disk.delete_files_of(owner);
      shared.disk.compact(owner);
    } catch (const Error&) {
      shared.note_erased(owner);
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void compact_if_due(CollectionState& state, const QueryContext& context) {
  const std::scoped_lock lock(state.compacting);
  if (is_due(state)) compact(state, context);
}

void make_room(CollectionState& state) {
  const std::scoped_lock lock(state.compacting);
  compact_as_room_allows(state);
}

void make_room_if_deletes_need_it(CollectionState& state) {
  const Disk& disk = state.shared.disk;
  const auto is_needed = [&] { return disk.is_full() && state.written_by_deletes > disk.room() / 4; };
  if (!is_needed()) return;
  const std::scoped_lock lock(state.compacting);
  if (is_needed()) compact_as_room_allows(state);
}

}  // namespace nearjoin::storage
