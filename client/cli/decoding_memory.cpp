#include "client/cli/decoding_memory.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/usable_memory.h"

namespace nearjoin::cli {
namespace {

// A picture that is decoded alone may take this much more, so that the least --memory does for a photo.
constexpr std::uint64_t kSpareBytes = std::uint64_t{64} << 20;

struct Budget {
  std::uint64_t size = default_memory();
  std::uint64_t used = 0;
  std::mutex mutex;
  std::condition_variable has_room;
};

Budget& budget() {
  static Budget shared;
  return shared;
}

}  // namespace

void set_decoding_memory(std::uint64_t bytes) { budget().size = bytes; }

DecodingShare::DecodingShare() : scope_([this](std::uint64_t bytes, bool /*may_wait*/) { grow_to(bytes); }) {}

DecodingShare::~DecodingShare() { release(); }

void DecodingShare::grow_to(std::uint64_t bytes) {
  if (bytes <= held_) return;
  Budget& shared = budget();
  if (bytes > kSpareBytes && bytes - kSpareBytes > shared.size) {
    throw Error(ErrorCode::too_large,
                fmt::format("decoding it may take {} MiB; raise --memory", (bytes >> 20) + 1));
  }
  release();  // or two threads could each wait for what the other holds
  std::unique_lock lock(shared.mutex);
  shared.has_room.wait(lock, [&] { return shared.used == 0 || shared.used + bytes <= shared.size; });
  shared.used += held_ = bytes;
}

void DecodingShare::release() {
  Budget& shared = budget();
  const std::scoped_lock lock(shared.mutex);
  shared.used -= std::exchange(held_, 0);
  shared.has_room.notify_all();
}

}  // namespace nearjoin::cli
