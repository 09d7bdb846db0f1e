#include "storage/write/write_queue.h"

#include <thread>
#include <utility>

#include "storage/upkeep/compaction.h"
#include "storage/upkeep/flush.h"
#include "storage/write/commit.h"
#include "storage/write/links.h"

namespace nearjoin::storage {

constexpr std::size_t kFirstCommitRows = 1 << 15;

WriteQueue::WriteQueue(CollectionState& state) : state_(state), pace_(kFirstCommitRows, 0) {}

void WriteQueue::write(std::span<const Operation> operations, const QueryContext& context) {
  while (!operations.empty()) {
    const Action action = operations.front().action;
    const bool deletes = action == Action::remove || action == Action::unlink;
    operations = operations.subspan(deletes ? delete_some(operations) : commit_some(operations));
    if (!operations.empty()) context.check();
  }
}

// If the disk has no room for the commit, this tries ever smaller ones. Then it compacts, and for a few
// seconds waits for the room that RocksDB's own compactions hold.
std::size_t WriteQueue::delete_some(std::span<const Operation> operations) {
  using namespace std::chrono_literals;
  make_room_if_deletes_need_it(state_);
  const auto deadline = CollectionState::Clock::now() + 5s;
  for (std::size_t count = operations.size();;) {
    try {
      return commit_some(operations.first(count));
    } catch (const Error& failure) {
      if (failure.code() != ErrorCode::disk_full || CollectionState::Clock::now() > deadline) throw;
    }
    if (count > 1) {
      count = (count + 3) / 4;
    } else {
      make_room(state_);
      std::this_thread::sleep_for(100ms);
      count = operations.size();
    }
  }
}

std::size_t WriteQueue::commit_some(std::span<const Operation> operations) {
  flush_if_over_budget(state_);
  Waiter self{operations};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&self);
  self.wake.wait(lock, [&] { return self.done > 0 || waiting_.front() == &self; });
  if (self.done == 0) lead(lock);
  if (const auto failure = std::exchange(operations.front().request->failure, nullptr))
    std::rethrow_exception(failure);
  return self.done;
}

void WriteQueue::lead(std::unique_lock<std::mutex>& lock) {
  std::span<const Operation> operations = waiting_.front()->operations;
  std::vector<Operation> together;
  std::size_t done = 0;
  try {
    const Lease& lease = *operations.front().request->lease;
    pace_.set_most_hits(lease.most_hits());
    const std::size_t room = std::min(pace_.size(), lease.batch_rows());
    if (waiting_.size() > 1 && operations.size() < room) {
      const bool is_full = state_.shared.disk.is_full();
      for (const Waiter* waiter : waiting_) {
        if (together.size() + waiter->operations.size() > room) break;
        const Action action = waiter->operations.front().action;
        if (!share_a_commit(action, operations.front().action)) break;
        if (is_full && action != operations.front().action) break;  // stores would take the deletes down too
        together.insert(together.end(), waiter->operations.begin(), waiter->operations.end());
      }
      operations = together;
    }
    lock.unlock();
    const std::scoped_lock writing(state_.writing);
    const std::size_t fitting = state_.current()->batch_limit(
        std::min(operations.size(), pace_.size()), [&](std::size_t i) { return operations[i].record.value; });
    done = pace_.advance(0, fitting, [&](std::size_t /*begin*/, std::size_t end, std::size_t most_hits) {
      const auto commit_of_its_kind = is_on_links(operations.front().action) ? commit_links : commit;
      return commit_of_its_kind(state_, operations.first(end), most_hits, state_.durability);
    });
  } catch (...) {
    for (const Operation& operation : operations) operation.request->failure = std::current_exception();
    done = operations.size();
  }

  if (!lock.owns_lock()) lock.lock();
  while (done > 0) {
    Waiter& served = *waiting_.front();
    waiting_.pop_front();
    served.done = std::min(done, served.operations.size());
    done -= served.done;
    served.wake.notify_one();
  }
  if (!waiting_.empty()) waiting_.front()->wake.notify_one();
}

}  // namespace nearjoin::storage
