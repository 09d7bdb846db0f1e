#include "index/schemes/keyed/candidates.h"

#include <utility>

#include "base/cancellation.h"

namespace nearjoin::index::keyed {

void Candidates::verify(const Distance* limits, std::vector<Hit>& out) {
  if (refs_.empty()) return;
  const auto visit = [&](std::size_t i, std::string_view value) {
    stop_if_cancelled();
    const std::uint32_t query = askers_[i];
    const std::string_view asked = spec_.queries[query];
    if (std::exchange(prepared_, query) != query) verifier_.set_query(asked);
    if (const auto distance = verifier_.distance(value, limits[query]))
      out.push_back({refs_[i], *distance, query, distance->is_zero() && value == asked});
  };
  spec_.values(refs_, std::cref(visit));
  askers_.clear();
  refs_.clear();
}

}  // namespace nearjoin::index::keyed
