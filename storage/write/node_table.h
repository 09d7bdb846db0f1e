#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "index/search/hit_pool.h"
#include "storage/journal.h"
#include "storage/write/groups.h"

namespace nearjoin::storage {

// The distinct values that one commit touches or matches, and who has each as the commit goes on. The
// commit's own values are numbered from 0, in the order given.
class NodeTable {
 public:
  // Joins the values with the version and with each other. `leaving` are the records that may be removed.
  // Throws TooManyHits.
  NodeTable(const Version& version, index::ValueSpan values, std::span<const StoredRecord> leaving,
            index::CachePolicy cache, std::size_t most_hits);

  std::size_t hits() const { return hit_count_; }
  std::uint32_t number_of(Seq stored_node) const { return numbers_.at(stored_node); }

  // Counts the records that now match a value, `except` aside, and appends the `limit` nearest, then oldest.
  std::uint64_t match(std::uint32_t value, Seq except, std::uint32_t except_node, std::uint64_t limit,
                      std::vector<index::Hit>& out);

  // Seqs must rise. Returns the node's name.
  Seq add(std::uint32_t node, Seq seq);
  void remove(std::uint32_t node, Seq seq);

  // What all that amounts to.
  void write_changes(DirectoryChanges& directories, JournalEntry& entry) const;
  std::vector<GoneNode> gone_nodes() const;
  // Adds the stored records that gain a neighbour to `gainers`, unless that is null.
  std::vector<Joiner> joiners(std::vector<Seq>* gainers);

 private:
  struct Node {
    Seq name = kNoSeq;
    std::string_view value;
    boost::container::small_vector<Seq, 1> members;  // oldest first; the removed are marked, not erased
    std::uint32_t stored = 0;                        // so many of them were there before the commit
    std::uint32_t live = 0;
    std::uint32_t first_live = 0;
    bool changed = false;

    bool has_survivor() const { return first_live < stored; }
    bool has_newcomer() const;
  };

  std::uint32_t add_stored(Seq name);
  void number_hits(std::size_t values);
  void load_members(const Version& version, index::CachePolicy cache);

  std::vector<Node> nodes_;
  boost::unordered_flat_map<Seq, std::uint32_t> numbers_;  // of stored nodes
  index::HitLists hits_;                                   // whose refs are numbers of nodes
  std::size_t hit_count_ = 0;
  std::size_t value_count_;
};

}  // namespace nearjoin::storage
