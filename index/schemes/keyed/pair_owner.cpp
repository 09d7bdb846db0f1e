#include "index/schemes/keyed/pair_owner.h"

#include <algorithm>

namespace nearjoin::index::keyed {

std::optional<PairOwner> PairOwner::of(const Scheme& scheme, unsigned table) {
  const auto* keyed = dynamic_cast<const HasKeyedTables*>(&scheme);
  if (keyed == nullptr || !keyed->parts_of(table).tables.keys) return std::nullopt;
  return PairOwner(keyed->parts_of(table));
}

void PairOwner::set_query(std::string_view value) {
  const std::uint32_t size = verifier_->size_of(value);
  query_ = {value, size, parts_->planned, verifier_->partners(size, parts_->planned)};
  if (parts_->ranks_by_size) query_.partners.most = size;
  probed_.clear();
  generator_->add_probed(query_, probed_);
  std::ranges::sort(probed_);
}

// A shared key at which the generator turns the value away is no meeting: that bucket never sees the pair.
std::uint64_t PairOwner::key_of_pair(std::string_view query, std::string_view stored) {
  if (query != query_.value) set_query(query);
  stored_.clear();
  generator_->add_stored(stored, stored_);
  const std::uint32_t size = verifier_->size_of(stored);
  std::uint32_t smallest = UINT32_MAX;
  for (const auto [key, detail] : stored_) {
    if (key < smallest && std::ranges::binary_search(probed_, key) &&
        generator_->admits(query_, size, detail)) {
      smallest = key;
    }
  }
  return first_word(smallest);
}

}  // namespace nearjoin::index::keyed
