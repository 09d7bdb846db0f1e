#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "index/kernels/jaccard.h"

namespace nearjoin::index::jaccard {

inline std::uint32_t key_of(TokenHash token) { return token.high >> 32; }

// So many of a set's first tokens hold one that it shares with any near set of this size or more.
std::uint32_t prefix_length(std::uint32_t size, std::uint32_t smallest_partner, Distance threshold);

// One order of all tokens. Rare ones come first, by key, and then the common ones. It is not thread-safe, but
// copies are cheap.
class TokenOrder {
 public:
  // Takes the keys of the common tokens, the most common last.
  explicit TokenOrder(std::span<const std::uint32_t> common);

  // Fills `keys` with those of the set's first tokens, in order.
  void list_prefix(std::string_view set, std::span<std::uint32_t> keys);

 private:
  // A token's place among the common ones, from 1, or 0 if it is rare. A few rare tokens share a slot, and so
  // a rank, with a common one: any order will do, as long as it is always the same.
  std::shared_ptr<const std::vector<std::uint16_t>> ranks_;
  std::vector<std::uint64_t> common_;  // the ranks and keys of one set's common tokens
};

}  // namespace nearjoin::index::jaccard
