#include "storage/repair/digest.h"

#include "base/hashing.h"

namespace nearjoin::storage {
namespace {

std::uint64_t hash_of(const void* words, std::size_t width, index::Ref ref) {
  const std::array parts{hash_bytes({static_cast<const char*>(words), width * sizeof(std::uint64_t)}), ref};
  return hash_bytes({reinterpret_cast<const char*>(parts.data()), sizeof parts});
}

}  // namespace

void Digest::add(index::Run run) {
  count += run.count;
  for (std::size_t i = 0; i < run.count; ++i)
    sum += hash_of(run.slice(i, i + 1).words, run.width, run.ref(i));
}

void Digest::add(std::initializer_list<std::uint64_t> words, index::Ref ref) {
  ++count;
  sum += hash_of(words.begin(), words.size(), ref);
}

Digest digest_of(const index::Table& table, const DiskView& disk) {
  Digest digest;
  index::RunBuffer merged;
  for (std::size_t number = 0; number < table.ranges().size(); ++number) {
    const index::KeyRange& range = table.ranges()[number];
    const index::RunBuffer primary = disk.read_primary(table, range);
    if (!range.delta.empty())
      index::merge_runs(primary.run(), range.delta.run(), index::Tombstones::drop, merged);
    digest.add(range.delta.empty() ? primary.run() : merged.run());
  }
  return digest;
}

}  // namespace nearjoin::storage
