#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <ranges>
#include <vector>

namespace nearjoin::inline base {

// A 64-bit id of one kind, which a tag type names. It reads as a plain number, for hashing and arithmetic,
// but only an explicit conversion makes one, and ids of two kinds can be neither assigned nor compared.
template <typename Kind>
class StrongId {
 public:
  constexpr StrongId() = default;
  constexpr explicit StrongId(std::uint64_t number) : number_(number) {}
  constexpr operator std::uint64_t() const { return number_; }  // NOLINT(google-explicit-constructor)

  constexpr StrongId operator+(std::integral auto count) const { return StrongId(number_ + count); }
  constexpr StrongId& operator++() { return *this = *this + 1; }
  constexpr StrongId operator++(int) { return StrongId(number_++); }
  constexpr auto operator<=>(const StrongId&) const = default;
  constexpr bool operator==(const StrongId&) const = default;

  template <typename Other>
  StrongId(const StrongId<Other>&) = delete;
  template <typename Other>
  bool operator==(const StrongId<Other>&) const = delete;
  template <typename Other>
  std::strong_ordering operator<=>(const StrongId<Other>&) const = delete;

  // Boost's hash tables call this.
  friend constexpr std::size_t hash_value(StrongId id) { return id.number_; }

 private:
  std::uint64_t number_ = 0;
};

// Gives their kind back to ids that have passed through code which knows only numbers.
template <typename Id>
std::vector<Id> ids_from(const std::ranges::sized_range auto& numbers) {
  return std::vector<Id>(numbers.begin(), numbers.end());
}

}  // namespace nearjoin::inline base
