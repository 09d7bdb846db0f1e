#pragma once

#include <optional>

#include "index/schemes/keyed/keyed_scheme.h"

namespace nearjoin::index::keyed {

// A lookup gives a pair to the first bucket in which it sees it, which buckets on separate machines cannot
// know. This rule needs only the two values: of the keys at which they meet, the smallest owns the pair. Not
// thread-safe.
class PairOwner {
 public:
  // Returns nothing unless the table is keyed, and probed. Other schemes' buckets know which pairs they own.
  static std::optional<PairOwner> of(const Scheme& scheme, unsigned table);

  // Gives the key that owns a hit of a self-join, in the form in which it was probed. The query must stay in
  // place until the next call.
  std::uint64_t key_of_pair(std::string_view query, std::string_view stored);

 private:
  explicit PairOwner(const Parts& parts)
      : parts_(&parts), verifier_(parts.make_verifier()), generator_(parts.make_generator()) {}

  void set_query(std::string_view value);

  const Parts* parts_;
  std::unique_ptr<Verifier> verifier_;
  std::unique_ptr<KeyGenerator> generator_;
  Query query_;
  std::vector<std::uint32_t> probed_;  // by the query, sorted
  std::vector<StoredKey> stored_;
};

}  // namespace nearjoin::index::keyed
