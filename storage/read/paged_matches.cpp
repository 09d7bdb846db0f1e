#include "storage/read/paged_matches.h"

#include "storage/read/member_search.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kBytesForAMatch = 2 * sizeof(index::Hit);
constexpr std::uint64_t kShortestPage = 1 << 15;  // which needs no lease

}  // namespace

const index::Match& PagedMatches::at(std::size_t position) {
  if (!reader_ || position < first_position_) {
    first_position_ = 0;
    find_page({});
  }
  while (position - first_position_ >= page_.items().size()) {
    if (page_.items().empty()) throw_damaged();
    const index::Hit last = page_.items().back();
    first_position_ += page_.items().size();
    find_page({last.ref + 1, last.distance});
  }
  return reader_->at(position - first_position_);
}

// Finds the matches that do not come before `first`.
void PagedMatches::find_page(index::Hit first) {
  reader_.reset();
  page_ = Page(1);
  MemoryPool& pool = version_.budget->work;
  const std::uint64_t left = count_ - first_position_;
  lease_.emplace(pool, std::min(left * kBytesForAMatch, pool.limit / 4));
  const std::uint64_t size = std::min(left, std::max(lease_->bytes() / kBytesForAMatch, kShortestPage));
  page_ = Page(size);
  page_.reserve();

  // No record is older than its value's id, so a hit that the page does not admit has none that it would.
  const auto wants = [&](const index::Hit& hit) {
    return hit.distance >= first.distance && page_.admits(hit);
  };
  const auto take = [&](const index::Hit& hit, const ListHeads& heads, std::span<index::Distance> limits) {
    heads.for_each(hit.ref, Seq(hit.distance == first.distance ? first.ref : 0), [&](Seq seq) {
      if (!page_.admits({seq, hit.distance})) return false;
      const bool counts =
          seq != query_.except && (query_.selection == nullptr || query_.selection->contains(seq));
      return !counts || page_.offer({seq, hit.distance});
    });
    if (const auto& bound = page_.bound(); bound && !limits.empty()) limits[0] = bound->distance;
  };
  search_members(version_, {&query_.value, 1}, query_.threshold, size, context_, wants, take);
  page_.sort();
  reader_.emplace(version_, page_.items(), detail_, context_);
}

}  // namespace nearjoin::storage
