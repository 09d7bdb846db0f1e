#pragma once

#include <cstdint>

namespace nearjoin::storage {

// What a write is for, which decides how much of the reserve it may use on a full disk.
enum class Claim : std::uint8_t {
  growth,  // none of it
  upkeep,  // all but what RocksDB needs to flush; for deletes, and for finishing what was accepted before
  drop,    // nearly all
};

}  // namespace nearjoin::storage
