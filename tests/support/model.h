#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include "index/model/answers.h"
#include "tests/support/row_set.h"

namespace nearjoin {

using DistanceFunction = std::function<index::Distance(std::string_view, std::string_view)>;

// Records in a list, searched and joined by brute force. A record is known by its number, which gives its age
// and is never used again.
class Model {
 public:
  struct Neighbour {
    index::Distance distance;
    std::size_t record;

    auto operator<=>(const Neighbour&) const = default;
  };

  Model(DistanceFunction distance, index::Distance threshold)
      : distance_(std::move(distance)), threshold_(threshold) {}

  std::size_t add(const PlainRow& row) {
    entries_.push_back({row, within(row.value, threshold_, entries_.size())});
    return entries_.size() - 1;
  }
  void remove(std::size_t record) { entries_[record].live = false; }

  // Removed records can still be read. The value must not be changed.
  PlainRow& operator[](std::size_t record) { return entries_[record].row; }
  const PlainRow& operator[](std::size_t record) const { return entries_[record].row; }

  std::optional<std::size_t> find(std::string_view id) const {
    for (std::size_t record = 0; record < entries_.size(); ++record) {
      if (entries_[record].live && entries_[record].row.id == id) return record;
    }
    return std::nullopt;
  }

  // Oldest first.
  std::vector<std::size_t> records() const {
    std::vector<std::size_t> live;
    for (std::size_t record = 0; record < entries_.size(); ++record) {
      if (entries_[record].live) live.push_back(record);
    }
    return live;
  }

  // Nearest first, then oldest.
  std::vector<Neighbour> search(std::string_view value, std::optional<index::Distance> threshold = {},
                                std::optional<std::size_t> except = {}) const {
    std::vector<Neighbour> found = within(value, threshold.value_or(threshold_), entries_.size());
    std::erase_if(found, [&](const Neighbour& neighbour) { return neighbour.record == except; });
    std::sort(found.begin(), found.end());
    return found;
  }

  // In order of the newer record, then the older.
  void pairs(std::optional<index::Distance> threshold, const index::PairSink& sink) const {
    for (const std::size_t newer : records()) {
      const Entry& entry = entries_[newer];
      for (const auto [distance, older] :
           threshold ? within(entry.row.value, *threshold, newer) : entry.older) {
        if (entries_[older].live) sink(entries_[older].row.id, entry.row.id, distance);
      }
    }
  }

  // The members of each component of two or more, oldest first.
  std::vector<std::vector<std::size_t>> groups() const {
    std::vector<std::size_t> parent(entries_.size());
    std::iota(parent.begin(), parent.end(), 0);
    const auto root = [&](std::size_t record) {
      while (parent[record] != record) record = parent[record];
      return record;
    };
    for (const std::size_t newer : records()) {
      for (const Neighbour& older : entries_[newer].older) {
        if (entries_[older.record].live) parent[root(newer)] = root(older.record);
      }
    }
    std::map<std::size_t, std::vector<std::size_t>> components;
    for (const std::size_t record : records()) components[root(record)].push_back(record);
    std::vector<std::vector<std::size_t>> found;
    for (auto& [name, members] : components) {
      if (members.size() > 1) found.push_back(std::move(members));
    }
    return found;
  }

  void groups(const index::GroupSink& sink) const {
    for (const auto& members : groups()) {
      for (std::size_t i = 0; i < members.size(); ++i) sink(entries_[members[i]].row.id, i, members.size());
    }
  }

 private:
  struct Entry {
    PlainRow row;
    std::vector<Neighbour> older;  // its matches when it was added
    bool live = true;
  };

  // Among the records before `end`, oldest first.
  std::vector<Neighbour> within(std::string_view value, index::Distance threshold, std::size_t end) const {
    std::vector<Neighbour> found;
    for (std::size_t record = 0; record < end && !value.empty(); ++record) {
      const Entry& entry = entries_[record];
      if (!entry.live || entry.row.value.empty()) continue;
      const index::Distance distance = distance_(value, entry.row.value);
      if (distance <= threshold) found.push_back({distance, record});
    }
    return found;
  }

  DistanceFunction distance_;
  index::Distance threshold_;
  std::vector<Entry> entries_;
};

}  // namespace nearjoin
