#include "index/metrics/common.h"
#include "index/schemes/hamming/schemes.h"

namespace nearjoin::index {

const Metric kHamming{
    .name = "hamming",
    .summary = "hashes, by the bits that differ",
    .settings = {&kRadiusSetting, &kBitsSetting},
    .values = formats::ValueKind::hash,
    .schemes = hamming::schemes,
};

}  // namespace nearjoin::index
