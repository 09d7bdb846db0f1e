#include "index/graph/packed_partition.h"

#include <algorithm>
#include <cstring>

#include "base/coding.h"

namespace nearjoin::index {

std::string pack_partition(const Region& region, std::vector<std::uint32_t> members,
                           std::span<const Depth> depths, std::span<const Colour> colours) {
  std::ranges::sort(members, {}, [&](std::uint32_t number) { return region.vertex(number); });
  std::vector<std::uint64_t> words(1 + 2 * members.size());
  words[0] = members.size();
  std::string lists;
  for (std::size_t slot = 0; slot < members.size(); ++slot) {
    const std::uint32_t number = members[slot];
    words[1 + slot] = region.vertex(number) << PackedPartition::kVertexShift | depths[number];
    if (region.is_dense(number)) {
      words[1 + slot] |= PackedPartition::kDense;
    } else {
      Vertex before = 0;
      for (const Vertex neighbour : region.neighbours(number))
        put_number(lists, neighbour - std::exchange(before, neighbour));
    }
    words[1 + members.size() + slot] = std::uint64_t{colours[number]} << 32 | lists.size();
  }
  return std::string(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0])) + lists;
}

PackedPartition::PackedPartition(std::string_view bytes, MemoryMeter* meter) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  if (bytes.size() < kWord) throw_damaged();
  words_ = allocate_buffer(bytes.size(), meter);
  std::memcpy(words_.get(), bytes.data(), bytes.size());
  if (*words_ > (bytes.size() - kWord) / (2 * kWord)) throw_damaged();
  size_ = *words_;
  lists_ = std::string_view(reinterpret_cast<const char*>(words_.get()), bytes.size())
               .substr(kWord + 2 * kWord * size_);
}

std::optional<PackedPartition::Slot> PackedPartition::find(Vertex wanted) const {
  if (size_ == 0) return std::nullopt;
  Slot slot = 0;
  for (Slot left = size_; left > 1; left -= left / 2)
    slot += vertex(slot + left / 2) <= wanted ? left / 2 : 0;
  return vertex(slot) == wanted ? std::optional(slot) : std::nullopt;
}

void PackedPartition::read_neighbours(Slot slot, std::vector<Vertex>& out) const {
  const std::uint32_t begin = slot == 0 ? 0 : detail(slot - 1);
  const std::uint32_t end = detail(slot);
  if (begin > end || end > lists_.size()) throw_damaged();
  out.clear();
  Vertex neighbour = 0;
  for (Decoder gaps(lists_.substr(begin, end - begin)); !gaps.done();)
    out.push_back(neighbour += gaps.number());
}

}  // namespace nearjoin::index
