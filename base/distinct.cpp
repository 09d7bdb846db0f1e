#include "base/distinct.h"

#include <bit>

#include "base/hashing.h"

namespace nearjoin::inline base {

Distinct::Distinct(std::size_t expected, Predicate keeps_apart)
    : slots_(std::bit_ceil(expected + expected / 2 + 2)), keeps_apart_(keeps_apart) {
  strings_.reserve(expected);
}

std::uint64_t& Distinct::slot_of(std::string_view text, std::uint64_t hash) {
  for (std::size_t at = hash;; ++at) {
    std::uint64_t& slot = slots_[at & (slots_.size() - 1)];
    if (slot == 0 || ((slot ^ hash) >> 32 == 0 && strings_[static_cast<std::uint32_t>(slot) - 1] == text))
      return slot;
  }
}

void Distinct::grow() {
  slots_.assign(2 * slots_.size(), 0);
  for (std::size_t i = 0; i < size(); ++i) {
    const std::uint64_t hash = hash_bytes(strings_[i]);
    slot_of(strings_[i], hash) = (hash >> 32 << 32) | (i + 1);
  }
}

inline std::uint32_t Distinct::number(std::string_view text, std::uint64_t hash) {
  std::uint64_t& slot = slot_of(text, hash);
  if (slot != 0 && (keeps_apart_ == nullptr || !keeps_apart_(text)))
    return static_cast<std::uint32_t>(slot) - 1;
  strings_.push_back(text);
  slot = (hash >> 32 << 32) | size();
  if (size() + size() / 2 >= slots_.size()) grow();
  return size() - 1;
}

std::uint32_t Distinct::number(std::string_view text) { return number(text, hash_bytes(text)); }

std::vector<std::uint32_t> Distinct::number_all(std::span<const std::string_view> texts,
                                                std::span<const std::uint64_t> hashes) {
  constexpr std::size_t kAhead = 16;
  std::vector<std::uint32_t> numbers(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (i + kAhead < texts.size()) __builtin_prefetch(&slots_[hashes[i + kAhead] & (slots_.size() - 1)]);
    numbers[i] = number(texts[i], hashes[i]);
  }
  return numbers;
}

}  // namespace nearjoin::inline base
