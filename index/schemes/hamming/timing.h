#pragma once

#include <algorithm>

#include "index/schemes/scheme.h"

// Predicted nanoseconds. Only their ratios matter to the planner.
namespace nearjoin::index::hamming {

// These are the times to compare entries of `width` words. A scan compares a stretch of the table with many
// queries while it is in cache.
inline double scan_time(double entries, unsigned width) { return 0.15 * entries * width; }
inline double bucket_time(double entries, unsigned width) { return 0.5 * entries * width; }
inline double probe_time(double bucket_size, unsigned width) {
  return 15 + 14 * std::min(bucket_size, 1.0) + 0.7 * bucket_size * width;
}
// This is the time for each code to join one table of pieces with itself. The first probe is of its own
// bucket, which is at hand.
inline double sweep_time(double probes, double bucket_size, unsigned width) {
  const double comparing = 0.25 * bucket_size * width;
  return 8 + 8 * width + comparing / 2 +
         std::max(probes - 1, 0.0) * (7 + 6 * std::min(bucket_size, 1.0) + comparing);
}

// Entries that start with a key word cannot be compared in vectors.
inline unsigned keyed_width(unsigned words) { return 2 * words + 1; }

// Whether a query whose radius is past the planned one does better to scan. Below a floor, leaving the
// planned path is not worth it.
inline bool should_scan(const LookupSpec& spec, Distance planned, double probing, double scanning) {
  return spec.threshold > planned && probing > std::max(scanning, 50'000.0);
}

}  // namespace nearjoin::index::hamming
