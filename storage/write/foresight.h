#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "storage/state/commit.h"
#include "storage/write/operation.h"

namespace nearjoin::storage {

// What a window of a request's rows will match, worked out once for the many commits that store them. It
// follows those commits, and so gives each exactly what it would have found in the index.
class Foresight {
 public:
  // The bytes that it keeps for a row, and for a hit.
  static constexpr std::uint64_t kKeptRowBytes = 36;
  static constexpr std::uint64_t kKeptHitBytes = 56;

  // Takes each row's value, and the hashes of the ids if the secondary indexes may lie on disk. Throws
  // TooManyHits past the context's `most_hits`.
  Foresight(std::shared_ptr<const Version> version, index::ValueSpan values,
            std::vector<std::uint64_t> id_hashes, const QueryContext& context);

  // Learns what other writers have stored meanwhile. It cannot follow many rows, or the loss of a value, and
  // is then out of date for good.
  void catch_up(const Version& version);
  bool is_current() const { return is_current_; }

  // Takes the version that it has caught up with. The copy relies on the excerpts, and so must not outlive
  // this.
  std::shared_ptr<const Version> informed(const Version& version) const;
  // Adds what a search and a self-join of some distinct values would. `rows` has a row for each value.
  void add_hits(index::ValueSpan values, std::span<const std::uint32_t> rows, index::HitPool& pool) const;

  // Takes each commit of the window's rows, once it is applied.
  void follow(const Commit& commit, std::span<const Operation> operations);

 private:
  void take_excerpts(const Version& version, std::vector<std::uint64_t> id_hashes,
                     const index::HitPool& pool);
  std::vector<std::string_view> number_values(index::ValueSpan values);
  bool is_stored(index::Ref value_id) const { return value_id != kNoSeq && !erased_.contains(value_id); }

  index::Distance threshold_;
  Counters known_;          // of the latest version that it knows
  bool is_current_ = true;  // It is false during each update, so that one which throws leaves it so.
  bool has_excerpts_;

  std::vector<std::uint32_t> numbers_;  // of each row's value, among the window's distinct ones
  // For each number: the values near it that were stored at the start, and those in the window.
  index::HitLists hits_;
  std::vector<Seq> added_as_;  // for each number, the id under which a commit of the window has added it
  boost::unordered_flat_set<index::Ref> erased_;  // the ids of the values that those commits erased
  std::array<Excerpt, kSecondaryCount>
      excerpts_;  // of keys that the commits will read, until one changes them
  // The values that other writers have added. They may be erased since, so the index fetches them from here,
  // and its refs are positions in both lists.
  index::Index others_;
  Values other_values_;
  std::vector<Seq> other_ids_;
};

// Returns the foresight of a commit's operations, if that is current. A request that has one shares no
// commit.
inline Foresight* foresight_for(std::span<const Operation> operations) {
  Foresight* foresight = operations.front().request->foresight;
  return foresight != nullptr && foresight->is_current() ? foresight : nullptr;
}

}  // namespace nearjoin::storage
