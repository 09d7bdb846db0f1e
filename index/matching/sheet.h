#pragma once

#include <deque>
#include <span>

#include "formats/whole_table.h"

namespace nearjoin::index::matching {

// Two names that users have paired: a column of the first table, and one of the second.
using NamePair = std::pair<std::string, std::string>;

// The rows of one table, or of two with the second below the first, under the first one's columns. The tables
// must outlive it.
class Sheet {
 public:
  explicit Sheet(const formats::WholeTable& only) : first_(only) {}
  // Pairs the columns: those that `map` names, and then the others by their names and what they hold.
  Sheet(const formats::WholeTable& first, const formats::WholeTable& second, std::span<const NamePair> map);

  const formats::WholeTable& first() const { return first_; }
  const formats::WholeTable* second() const { return second_; }
  std::size_t size() const { return first_.size() + (second_ != nullptr ? second_->size() : 0); }
  bool is_in_first(std::size_t row) const { return row < first_.size(); }

  std::string_view cell(std::size_t column, std::size_t row) const {
    if (is_in_first(row)) return first_.columns[column][row];
    return below_[column] != nullptr ? (*below_[column])[row - first_.size()] : "";
  }
  bool is_list(std::size_t column, std::size_t row) const;
  std::string_view read_as(std::size_t column, std::size_t row) const;
  std::string_view id(std::size_t row) const {
    return is_in_first(row) ? first_.ids[row] : second_->ids[row - first_.size()];
  }
  std::uint64_t line(std::size_t row) const {
    return is_in_first(row) ? first_.lines[row] : second_->lines[row - first_.size()];
  }

  // The second table's column under this one, which may be several joined. Null if there is none.
  const formats::WholeTable::Column* below(std::size_t column) const {
    return second_ != nullptr ? below_[column] : nullptr;
  }

 private:
  const formats::WholeTable& first_;
  const formats::WholeTable* second_ = nullptr;
  std::vector<const formats::WholeTable::Column*> below_;
  std::deque<formats::WholeTable::Column> joined_;
};

}  // namespace nearjoin::index::matching
