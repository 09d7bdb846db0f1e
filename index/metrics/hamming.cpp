#include "index/metrics/common.h"
#include "index/schemes/hamming/schemes.h"

namespace nearjoin {

const Metric kHamming{
    .name = "hamming",
    .summary = "hashes, by the bits that differ",
    .settings = {&kRadiusSetting, &kBitsSetting},
    .values = ValueKind::hash,
    .schemes = hamming::schemes,
};

}  // namespace nearjoin
