#pragma once

#include "index/schemes/keyed/key_generator.h"

// The verifier and the algorithm for Jaro-Winkler.
namespace nearjoin::index::jaro {

std::unique_ptr<keyed::Verifier> verifier();

SchemeFactory overlap();

inline std::vector<SchemeFactory> schemes() { return {keyed::naive(), overlap()}; }

}  // namespace nearjoin::index::jaro
