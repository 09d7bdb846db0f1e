#include "storage/write/look_ahead.h"

#include "base/hashing.h"
#include "storage/memory/allocator.h"
#include "storage/read/sample.h"
#include "storage/write/assigned_ids.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kLeastRows = 1 << 16;
constexpr std::uint64_t kUsualWindowRows = 1 << 21;  // whose outcomes wait for the window's join
// Beyond memory each window reads the whole index. If it grows with that, each row's share stays the same.
constexpr std::uint64_t kValuesForAWindowRow = 8;
constexpr std::size_t kRowsAtOnce = 1 << 12;
constexpr std::uint64_t kSpillBytes = 1 << 20;

// A window keeps so much for each row: at least room for a hit in every fourth one, and at best for two in
// each.
constexpr std::uint64_t kLeastRowBytes = Foresight::kKeptRowBytes + Foresight::kKeptHitBytes / 4;
constexpr std::uint64_t kAmpleRowBytes = Foresight::kKeptRowBytes + 2 * Foresight::kKeptHitBytes;

// The memory that a window may take.
struct WindowMemory {
  // While the window is joined, a row also has two views, and a copy of its code in each table under way.
  static std::uint64_t joining_bytes(const index::Settings& settings) {
    return 36 + 3 * 8 * words_for(settings.bits);
  }

  std::uint64_t joining_row_bytes;
  std::uint64_t to_keep;
  std::uint64_t to_join;       // is given back before the commits
  std::uint64_t borrowed = 0;  // serves for either

  std::uint64_t most_rows() const {
    return std::min((to_keep + borrowed) / kLeastRowBytes,
                    (to_keep + borrowed + to_join) / (kLeastRowBytes + joining_row_bytes));
  }
  std::uint64_t lacking_to_join(std::uint64_t rows) const {
    return std::max(rows * joining_row_bytes, to_join) - to_join;
  }
  // Takes more rows than fit without one.
  std::uint64_t ample_loan(std::uint64_t rows) const {
    return rows * kAmpleRowBytes + lacking_to_join(rows) - to_keep;
  }
  // Takes no more rows than fit.
  std::size_t most_hits(std::uint64_t rows) const {
    const std::uint64_t kept = to_keep + borrowed - std::min(borrowed, lacking_to_join(rows));
    return (kept - rows * Foresight::kKeptRowBytes) / Foresight::kKeptHitBytes;
  }
};

bool outgrows_memory(const Version& version, std::uint64_t arriving) {
  std::uint64_t bytes = 0;
  for (const index::Table& table : version.index.tables) {
    if (!table.is_all_replicated()) return true;
    bytes += index::entry_bytes(table.shape().width);
  }
  return (version.counters.distinct_values + arriving) * bytes > version.budget->replica_limit / 2;
}

// Below this, reading the rows once more costs what the sweep saves.
bool probes_much(const Version& version, std::string_view value) {
  constexpr std::uint64_t kManyProbes = 32;
  index::SearchStats stats;
  version.search({&value, 1}, version.settings().threshold, kBulk, [](auto, auto) {}, {&stats, 1});
  return stats.probes >= kManyProbes;
}

// A window's join and its commits take memory of different sizes, so neither can use what the other has
// freed.
void release_pages_if_short(const Budget& budget) {
  if (!budget.is_short()) return;
  const EagerRelease at_once;
  index::release_free_pages();
}

}  // namespace

bool LookAhead::pays(const Version& version, const formats::RowSet& rows) {
  return rows.count >= kLeastRows && !rows.sample.empty() && version.settings().metric->has_codes() &&
         !version.gatherer &&
         (outgrows_memory(version, rows.count) || probes_much(version, rows.sample[0])) &&
         !is_mostly_stored(version, rows.sample);
}

LookAhead::LookAhead(CollectionState& state, Flusher& flusher, const formats::RowSet& rows)
    : state_(state),
      flusher_(flusher),
      lease_(state.shared().budget.work, std::min(std::min(rows.count, kUsualWindowRows) * kAmpleRowBytes,
                                                  state.shared().budget.work.limit * 2 / 5)),
      loan_(state),
      values_(kSpillBytes),
      id_hashes_(kSpillBytes) {
  std::vector<std::uint64_t> hashes;
  rows.read(kRowsAtOnce, [&](const formats::Rows& batch) {
    stop_if_cancelled();
    hashes.clear();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      values_.push_back(batch.values[i]);
      hashes.push_back(batch.ids[i].empty() ? 0 : hash_bytes(batch.ids[i]));
    }
    id_hashes_.append({reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof hashes[0]});
  });
}

std::size_t LookAhead::prepare(std::span<Operation> operations, const QueryContext& context) {
  WriteRequest& request = *operations.front().request;
  request.foresight = nullptr;
  // Another writer that spoils one window may spoil the next, so that is smaller than what was used of this
  // one.
  const bool is_spoiled = foresight_ && !foresight_->is_current();
  if (is_spoiled) most_rows_ = (next_row_ - window_begin_) / 2;
  if (is_spoiled || next_row_ == window_end_) open_window(context);
  if (foresight_) request.foresight = &*foresight_;
  operations = operations.first(std::min<std::uint64_t>(operations.size(), window_end_ - next_row_));
  for (Operation& operation : operations) operation.row = next_row_++ - window_begin_;
  return operations.size();
}

// No commit is under way, so the join may use most of the commits' memory.
void LookAhead::open_window(const QueryContext& context) {
  Budget& budget = state_.shared().budget;
  foresight_.reset();
  // A flush during the search would make new replicas, while the searched version holds the old ones.
  if (budget.is_short() && state_.current()->backlog.unflushed > 0) flusher_.flush(context);
  release_pages_if_short(budget);
  window_begin_ = next_row_;
  window_end_ = values_.size();
  const bool is_vast = most_rows_ >= kLeastRows && ReplicaLoan::pays(*state_.current());
  const std::uint64_t grown = is_vast ? state_.current()->counters.distinct_values / kValuesForAWindowRow : 0;
  const std::uint64_t wanted =
      std::min({window_end_ - window_begin_, most_rows_, std::max(kUsualWindowRows, grown)});

  const std::uint64_t joining = WindowMemory::joining_bytes(state_.current()->settings());
  const MemoryLease more(budget.work, wanted * joining);
  WindowMemory memory{joining, lease_.bytes(), more.bytes() + context.lease->bytes() / 4 * 3};
  const std::uint64_t lacking = memory.most_rows() < wanted ? memory.ample_loan(wanted) : 0;
  loan_.renew(!is_vast ? 0 : has_many_hits_ ? UINT64_MAX : lacking);
  memory.borrowed = loan_.bytes();

  for (std::uint64_t most = std::min(wanted, memory.most_rows()); most >= kLeastRows && !foresight_;) {
    const std::uint64_t left = values_.size() - window_begin_;
    const std::uint64_t windows = (left + most - 1) / most;
    const std::size_t rows = (left + windows - 1) / windows;
    try {
      foresee(rows, context.with_most_hits(memory.most_hits(rows)));
      window_end_ = window_begin_ + rows;
    } catch (const index::TooManyHits&) {
      most = most_rows_ = rows / 2;
      has_many_hits_ = true;
    }
  }
  values_.forget_read();
  release_pages_if_short(budget);
  if (!foresight_) loan_.renew(0);
}

void LookAhead::foresee(std::size_t rows, const QueryContext& context) {
  auto version = state_.current();
  std::vector<std::uint64_t> id_hashes = read_id_hashes(*version, rows);
  foresight_.emplace(std::move(version), values_.read(window_begin_, rows, SIZE_MAX), std::move(id_hashes),
                     context);
}

// Returns none if the secondary indexes are in memory, where each commit reads them quickly enough.
std::vector<std::uint64_t> LookAhead::read_id_hashes(const Version& version, std::size_t rows) const {
  if (!outgrows_memory(version, rows) && version.secondaries[kIds].is_all_replicated()) return {};
  std::vector<std::uint64_t> hashes(rows);
  id_hashes_.read_at(window_begin_ * sizeof hashes[0],
                     {reinterpret_cast<char*>(hashes.data()), rows * sizeof hashes[0]});
  Strings assigned;
  std::uint64_t number = version.counters.assigned_ids;
  for (std::uint64_t& hash : hashes) {
    if (hash != 0) continue;
    assigned.clear();
    add_assigned_id(*version.definition, ++number, assigned);
    hash = hash_bytes(assigned[0]);
  }
  return hashes;
}

}  // namespace nearjoin::storage
