#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace nearjoin::inline base {

// The numbers 0 to keys.size() - 1, listed by key and in order within each.
class ListsByKey {
 public:
  ListsByKey(std::span<const std::uint32_t> keys, std::size_t key_count)
      : starts_(key_count + 2), items_(keys.size()) {
    for (const std::uint32_t key : keys) ++starts_[key + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::uint32_t item = 0; item < keys.size(); ++item) items_[starts_[keys[item] + 1]++] = item;
  }

  std::span<const std::uint32_t> of(std::size_t key) const {
    return {items_.data() + starts_[key], starts_[key + 1] - starts_[key]};
  }
  // One list after another.
  std::span<const std::uint32_t> all() const { return items_; }
  // Takes an item where it lies in a list. Returns the one so many places later in all(), or else the last.
  std::uint32_t later_than(const std::uint32_t& item, std::ptrdiff_t places) const {
    return (&item)[std::min(places, &items_.back() - &item)];
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> items_;
};

}  // namespace nearjoin::inline base
