#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "index/model/distance.h"
#include "index/tables/bucket.h"

namespace nearjoin::index {

// Where the code lies in an entry of `stride` words: it is the last `words` of them.
struct CodeLayout {
  unsigned stride = 1;
  unsigned words = 1;
};

// Compares every entry of every bucket with the bucket's query, whose code starts at
// queries[bucket.query * layout.words]. Appends, in order, those within radii[bucket.query].whole().
using HammingScan = void(std::span<const Bucket> buckets, CodeLayout layout, const std::uint64_t* queries,
                         const Distance* radii, std::vector<Candidate>& out);

struct HammingKernel {
  std::string_view name;
  HammingScan* scan;
};

// The kernels that this processor can run, fastest first. The last is portable.
std::span<const HammingKernel> hamming_kernels();

}  // namespace nearjoin::index
