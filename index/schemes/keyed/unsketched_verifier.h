#pragma once

#include "index/schemes/keyed/verifier.h"

namespace nearjoin::index::keyed {

// A verifier for which neither sizes nor signatures rule a pair out.
class UnsketchedVerifier : public Verifier {
 public:
  Sketch sketch(std::string_view value) final { return {size_of(value)}; }
  Sizes partners(std::uint32_t /*size*/, Distance /*limit*/) const final { return {1, kMaxValueSize}; }
  std::uint32_t most_flips(std::uint32_t /*size*/, std::uint32_t /*other_size*/,
                           Distance /*limit*/) const final {
    return 64;
  }
};

}  // namespace nearjoin::index::keyed
