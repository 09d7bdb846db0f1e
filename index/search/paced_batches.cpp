#include "index/search/paced_batches.h"

#include <algorithm>
#include <limits>

#include "base/cancellation.h"

namespace nearjoin::index {
namespace {

// Between batches, other writers get their turn. But a batch that reads a cold index takes about as long
// whatever its size, so a long one is cut only at the second mark, and grows while that pays.
constexpr std::chrono::duration<double> kLongBatch{1.5};
constexpr std::chrono::duration<double> kTooLongBatch{60};
constexpr double kMostGrowth = 32;
constexpr double kPays = 0.85;  // of the time for each item

}  // namespace

void PacedBatches::adapt(std::size_t size, Done done, std::chrono::duration<double> took) {
  const double item_seconds = took.count() / static_cast<double>(size);
  if (done.items < size) {
    size_ = done.items;
  } else if (done.hits > most_hits_ / 4 * 3 || took > kTooLongBatch) {
    size_ = size - size / 4;
  } else if (size == size_ && done.hits < most_hits_ / 3 &&
             (took < kLongBatch || item_seconds_before_growing_ == 0 ||
              item_seconds < kPays * item_seconds_before_growing_)) {
    const double room =
        std::min(static_cast<double>(most_hits_) / 8 / static_cast<double>(done.hits + 1),
                 kLongBatch / std::max<std::chrono::duration<double>>(took, kLongBatch / kMostGrowth));
    size_ *= static_cast<std::size_t>(std::max(room, 2.0));
    item_seconds_before_growing_ = item_seconds;
  }
}

std::size_t PacedBatches::advance(std::size_t begin, std::size_t end, const Step& step) {
  while (true) {
    stop_if_cancelled();
    const std::size_t size = std::min(size_, end - begin);
    try {
      const auto started = std::chrono::steady_clock::now();
      const Done done =
          step(begin, begin + size, size == 1 ? std::numeric_limits<std::size_t>::max() : most_hits_);
      adapt(size, done, std::chrono::steady_clock::now() - started);
      return begin + done.items;
    } catch (const TooManyHits&) {
      size_ = std::max<std::size_t>(size / 4, 1);
    }
  }
}

}  // namespace nearjoin::index
