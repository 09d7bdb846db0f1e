#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace nearjoin::inline base {

// Keeps the `most` smallest of the distinct items that it is offered, with room for twice as many. `most` is
// at least 1.
template <typename Item, typename Before = std::less<>>
class Smallest {
 public:
  explicit Smallest(std::size_t most) : most_(most) {}

  void reserve() { items_.reserve(2 * most_); }

  bool admits(const Item& item) const { return !bound_ || Before()(item, *bound_); }

  // Returns false if the item is too large, and so is any larger one.
  bool offer(const Item& item) {
    if (!admits(item)) return false;
    items_.push_back(item);
    if (items_.size() / 2 >= most_) cut();
    return true;
  }

  // Call it after the last offer.
  void sort() {
    if (items_.size() > most_) cut();
    if (!std::ranges::is_sorted(items_, Before())) std::ranges::sort(items_, Before());
  }

  std::span<const Item> items() const { return items_; }
  // The smallest item that has been left out, if any has.
  const std::optional<Item>& bound() const { return bound_; }

 private:
  void cut() {
    const auto end = items_.begin() + static_cast<std::ptrdiff_t>(most_);
    std::nth_element(items_.begin(), end, items_.end(), Before());
    bound_ = *end;
    items_.erase(end, items_.end());
  }

  std::size_t most_;
  std::vector<Item> items_;
  std::optional<Item> bound_;
};

}  // namespace nearjoin::inline base
