#pragma once

#include "storage/version.h"

namespace nearjoin::storage {

// Stands for a set of entries, in whatever order they come.
struct Digest {
  void add(index::Run run);
  void add(std::initializer_list<std::uint64_t> words, index::Ref ref);

  bool operator==(const Digest&) const = default;

  std::uint64_t count = 0;
  std::uint64_t sum = 0;
};

// Of the primaries on disk, as changed by the deltas.
Digest digest_of(const index::Table& table, const DiskView& disk);

}  // namespace nearjoin::storage
