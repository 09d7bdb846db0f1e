#pragma once

#include <chrono>
#include <optional>

#include "base/error.h"
#include "server/http/memory_lane.h"

namespace nearjoin::server {

// All the memory that connections and requests hold without a lease of their own. Each kind has its lane, so
// that lookups and small writes never wait behind long work, nor behind a client that reads slowly.
struct MemoryLanes {
  // `budget` is --memory.
  MemoryLanes(MemoryPool& working_memory, std::uint64_t budget);

  MemoryLane connections;  // with their heads and long polls; these are refused if there is no room
  MemoryLane buffers;      // for bodies and unsent answers, which can do without
  MemoryLane lookups;
  MemoryLane small_writes;
  MemoryLane queries;
  MemoryLane bulk;
  MemoryLane long_rows;  // for what requests claim once they are at work
  std::uint64_t largest_claim;
};

// What a route does, as far as its memory goes.
enum class Work : std::uint8_t {
  lookup,  // reads a few records, or searches for the few rows of its body
  write,
  query,  // of one answer, which may take many records to find
  bulk,   // goes through a collection
};

// The memory of one request, from its turn to its answer.
class RequestMemory {
 public:
  RequestMemory(MemoryLanes& lanes, std::chrono::seconds patience)
      : lanes_(lanes), patience_(patience), long_rows_(lanes.long_rows), waiting_(lanes.connections) {}

  // These two are as MemoryLane::Share has them.
  bool ask(Work work, std::uint64_t body_bytes, std::function<void()> granted);
  bool is_granted() { return share_->is_granted(); }
  static Error waited_in_vain();

  // The next three are for the handler's thread. They throw overloaded, and those that wait throw Cancelled
  // too.
  void claim(std::uint64_t bytes);
  // A long poll lets others have its turn while it waits.
  void begin_waiting();
  void end_waiting();

  void release();

 private:
  void wait_for(MemoryLane::Share& share, std::uint64_t bytes) const;

  MemoryLanes& lanes_;
  std::chrono::seconds patience_;
  std::optional<MemoryLane::Share> share_;
  std::uint64_t bytes_ = 0;  // of that share
  MemoryLane::Share long_rows_;
  std::uint64_t claimed_ = 0;
  MemoryLane::Share waiting_;
};

}  // namespace nearjoin::server
