#pragma once

#include "index/schemes/scheme.h"

// The schemes for Hamming distance, a file each.
namespace nearjoin::hamming {

std::unique_ptr<Scheme> make_naive(const Settings& settings);
std::unique_ptr<Scheme> make_multi_index(const Settings& settings, const Plan& plan);

}  // namespace nearjoin::hamming
