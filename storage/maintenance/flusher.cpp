#include "storage/maintenance/flusher.h"

#include <algorithm>

#include "base/cancellation.h"
#include "storage/state/range_flusher.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kStepBytes = 2 << 20;

// Lookups are fastest without deltas, so a pause in the writes is used to flush.
constexpr std::chrono::milliseconds kIdleBeforeFlush{300};
constexpr std::uint64_t kMostJournalCommits = 4096;  // each takes a moment to replay

std::vector<TableId> tables_with_deltas(const Version& version) {
  std::vector<TableId> ids;
  for (const index::Table* table : version.tables()) {
    const auto has_delta = [&](std::size_t number) { return !table->ranges()[number].delta.empty(); };
    if (std::ranges::any_of(std::views::iota(std::size_t{0}, table->ranges().size()), has_delta))
      ids.push_back(table->id());
  }
  return ids;
}

// A commit copies the deltas that it adds to. That is too dear for small commits after a bulk load, whose
// deltas lie in few ranges until a flush splits those. Ids spread evenly, so any of their ranges tells.
bool have_deltas_outgrown_commits(const Version& version) {
  return version.secondaries[kIds].ranges()[0].delta.run().count >
         64 * (version.backlog.last_commit_records + 256);
}

bool is_due(const Version& version) {
  const Backlog& backlog = version.backlog;
  return backlog.unflushed > 0 &&
         (Backlog::Clock::now() - backlog.last_commit >= kIdleBeforeFlush ||
          have_deltas_outgrown_commits(version) || version.budget->deltas > version.budget->delta_limit / 2 ||
          version.counters.commits - backlog.journal_start > kMostJournalCommits);
}

}  // namespace

void Flusher::flush(const QueryContext& context) {
  const std::scoped_lock lock(flushing_);
  flush_locked(context);
}

void Flusher::flush_if_due(const QueryContext& context) {
  if (is_due(*state_.current())) flush(context);
}

void Flusher::flush_replayed(CommitNumber end) {
  const std::scoped_lock lock(flushing_);
  flush_locked({}, end);
}

void Flusher::flush_if_over_budget() {
  const SharedResources& shared = state_.shared();
  const Budget& budget = shared.budget;
  const auto is_over = [&] {
    return state_.current()->backlog.unflushed > 0 &&
           (budget.deltas > std::min(budget.delta_limit, shared.disk.room() / 16) || budget.is_overdrawn());
  };
  if (is_over()) {
    const std::scoped_lock lock(flushing_);
    if (is_over()) flush_locked({});
  }
  if (budget.deltas > budget.delta_limit || budget.is_overdrawn()) shared.make_room();
}

void Flusher::flush_locked(const QueryContext& context, std::optional<CommitNumber> end) {
  auto version = state_.current();
  const TrimJournal trim{end.value_or(version->counters.commits), version->backlog.unflushed};
  const std::vector<TableId> tables = tables_with_deltas(*version);
  version.reset();
  context.check();
  for (const TableId table : tables) {
    const std::size_t step_bytes =
        std::clamp(state_.shared().disk.room() / 32, kLargestRangeBytes, kStepBytes);
    for (std::optional<std::size_t> next = 0; next; context.check()) {
      stop_if_cancelled();
      state_.apply(FlushRanges{table, step_bytes, next});
    }
  }
  state_.apply(trim);
}

}  // namespace nearjoin::storage
