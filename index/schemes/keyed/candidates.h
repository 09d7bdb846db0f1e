#pragma once

#include <optional>
#include <vector>

#include "index/schemes/keyed/verifier.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index::keyed {

// The pairs of a lookup that have passed its filters. Their values are fetched together, and then measured.
class Candidates {
 public:
  // Both must outlive this.
  Candidates(const LookupSpec& spec, Verifier& verifier) : spec_(spec), verifier_(verifier) {}

  // In a self-join, a query looks only for the values before it.
  bool is_wanted(std::uint32_t query, Ref ref) const {
    return !spec_.first_own_ref || ref < *spec_.first_own_ref + query;
  }
  void add(std::uint32_t query, Ref ref) {
    askers_.push_back(query);
    refs_.push_back(ref);
  }

  // Appends those that lie within their query's limit, and forgets them all.
  void verify(const Distance* limits, std::vector<Hit>& out);

 private:
  const LookupSpec& spec_;
  Verifier& verifier_;
  std::optional<std::uint32_t> prepared_;  // the verifier's query
  std::vector<std::uint32_t> askers_;
  std::vector<Ref> refs_;  // one for each of them
};

}  // namespace nearjoin::index::keyed
