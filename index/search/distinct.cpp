#include "index/search/distinct.h"

#include <bit>

#include "index/hashing.h"

namespace nearjoin {

Distinct::Distinct(std::size_t expected) : slots_(std::bit_ceil(expected + expected / 2 + 2)) {
  strings_.reserve(expected);
}

std::uint64_t& Distinct::slot_of(std::string_view text, std::uint64_t hash) {
  for (std::size_t at = hash;; ++at) {
    std::uint64_t& slot = slots_[at & (slots_.size() - 1)];
    if (slot == 0 || ((slot ^ hash) >> 32 == 0 && strings_[static_cast<std::uint32_t>(slot) - 1] == text))
      return slot;
  }
}

std::uint32_t Distinct::number(std::string_view text) {
  const auto find_or_put = [this](std::string_view wanted, std::uint64_t number) {
    const std::uint64_t hash = hash_bytes(wanted);
    std::uint64_t& slot = slot_of(wanted, hash);
    if (slot == 0) slot = (hash >> 32 << 32) | (number + 1);
    return static_cast<std::uint32_t>(slot) - 1;
  };
  const std::uint32_t found = find_or_put(text, size());
  if (found < size()) return found;
  strings_.push_back(text);
  if (size() + size() / 2 >= slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::size_t i = 0; i < size(); ++i) find_or_put(strings_[i], i);
  }
  return found;
}

void Distinct::prefetch(std::string_view text) const {
  __builtin_prefetch(&slots_[hash_bytes(text) & (slots_.size() - 1)]);
}

}  // namespace nearjoin
