#pragma once

#include "index/schemes/keyed/key_generator.h"

// The verifier and the algorithms for Jaccard similarity, a file each.
namespace nearjoin::index::jaccard {

std::unique_ptr<keyed::Verifier> verifier();

SchemeFactory prefix();
SchemeFactory splitting();
SchemeFactory bitmap();

inline std::vector<SchemeFactory> schemes() { return {keyed::naive(), prefix(), splitting(), bitmap()}; }

}  // namespace nearjoin::index::jaccard
