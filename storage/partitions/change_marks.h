#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <set>
#include <vector>

#include "storage/records/record_page.h"

namespace nearjoin::storage {

// What has happened to the records since partitions were built from them. Commits mark before they publish,
// and a mark is never taken back. One too many only sends a query to the index, so all versions share the
// marks, and in a large collection records share bits. Thread-safe.
class ChangeMarks {
 public:
  // The records from `end` on are newer than the partitions.
  explicit ChangeMarks(Seq end)
      : end_(end), words_(std::bit_ceil(std::min<std::uint64_t>(end / 32 + 1, kMostWords))) {}

  Seq end() const { return end_; }

  // The record has gained a neighbour or lost a link.
  void mark_changed(Seq seq) { mark(seq, kChanged); }
  void mark_removed(Seq seq) { mark(seq, kRemoved); }
  void mark_all_changed() {
    for (std::atomic<std::uint64_t>& word : words_) word = ~std::uint64_t{0};
    count_ = end_;
  }

  // These two spare marking all the records of a common value again. Only the sole writer may call them.
  void note_marked_value(Seq value_id) { marked_values_.insert(value_id); }
  bool has_marked_value(Seq value_id) const { return marked_values_.contains(value_id); }

  bool has_changed(Seq seq) const { return seq >= end_ || is_marked(seq, kChanged); }
  bool is_removed(Seq seq) const { return is_marked(seq, kRemoved); }

  std::uint64_t count() const { return count_.load(std::memory_order_relaxed); }
  std::size_t bytes() const { return words_.size() * sizeof(words_[0]); }

 private:
  static constexpr std::size_t kMostWords = 1 << 18;
  static constexpr std::uint64_t kChanged = 1;
  static constexpr std::uint64_t kRemoved = 2;

  std::size_t word_of(Seq seq) const { return seq / 32 & (words_.size() - 1); }
  bool is_marked(Seq seq, std::uint64_t kind) const {
    return (words_[word_of(seq)].load(std::memory_order_relaxed) & kind << seq % 32 * 2) != 0;
  }
  void mark(Seq seq, std::uint64_t kind) {
    if (seq >= end_ || is_marked(seq, kind)) return;
    words_[word_of(seq)] |= kind << seq % 32 * 2;
    ++count_;
  }

  Seq end_;
  std::vector<std::atomic<std::uint64_t>> words_;
  std::atomic<std::uint64_t> count_ = 0;
  std::set<Seq> marked_values_;
};

}  // namespace nearjoin::storage
