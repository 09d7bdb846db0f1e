#pragma once

#include <atomic>
#include <deque>
#include <optional>

#include "base/spill.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index {

// The values that an index's candidates are compared with, by position.
class ValueShelf {
 public:
  enum class Place : std::uint8_t {
    borrowed,  // the values outlive the shelf
    memory,
    file,  // from which each candidate is read
  };

  explicit ValueShelf(Place place);

  // Takes more values. They come into memory if the disk refuses them and they fit in `room`.
  void add(ValueSpan values, std::uint64_t room);
  // Moves the values into memory if that would spare many reads, and they fit in `room`.
  void load_if_busy(std::uint64_t room);

  // It is thread-safe, and lasts until the shelf changes.
  ValueStore store() const;
  std::uint64_t memory() const {
    return copied_ + (views_.size() + starts_.size()) * 2 * sizeof(std::string_view);
  }

 private:
  void load();

  bool borrows_;
  std::vector<std::string_view> views_;
  std::deque<std::string> copies_;
  std::uint64_t copied_ = 0;  // bytes

  std::optional<SpilledBytes> file_;  // in place of the views
  std::vector<std::uint64_t> starts_{0};
  mutable std::atomic<std::uint64_t> fetched_ = 0;  // bytes
};

}  // namespace nearjoin::index
