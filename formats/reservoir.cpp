#include "formats/reservoir.h"

#include <algorithm>

#include "base/memory_claim.h"

namespace nearjoin::formats {
namespace {

constexpr std::size_t kCopiesOfASample = 3;  // as it came, as parsed, and the planner's

}  // namespace

void Reservoir::keep(Kept value) {
  bytes_ += value.bytes;
  kept_.push_back(std::move(value));
  std::ranges::push_heap(kept_, {}, &Kept::lot);
  shrink_to(kSampleBytes);
}

void Reservoir::shrink_to(std::size_t bytes) {
  while (kept_.size() > kSampleSize || (!kept_.empty() && bytes_ - kept_.front().bytes >= bytes)) {
    cut_off_ = kept_.front().lot;
    bytes_ -= kept_.front().bytes;
    std::ranges::pop_heap(kept_, {}, &Kept::lot);
    kept_.pop_back();
  }
  claim_memory(kCopiesOfASample * bytes_);
}

}  // namespace nearjoin::formats
