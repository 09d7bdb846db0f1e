#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "index/graph/union_find.h"
#include "storage/directories.h"
#include "storage/journal.h"
#include "storage/write/remainder.h"

namespace nearjoin::storage {

// A record that must end up in one group with the others of its cluster.
struct Joiner {
  Seq seq;
  std::uint32_t cluster;
  bool is_new;
};

// Works out how one commit changes the groups. A group is a label on each of its records. A merge relabels
// all but the largest, and a split all but the part that was not fully explored.
class GroupEditor {
 public:
  // Adds to `changes` and `counters`; the version stays as it is.
  GroupEditor(const Version& version, index::CachePolicy cache, DirectoryChanges& changes,
              Counters& counters);

  // In this order, each at most once. The changes must already have the cut links, and not yet the new ones.
  void remove(std::span<const Seq> removed, std::span<const GoneNode> gone, std::span<const Link> cut);
  void join(std::vector<Joiner> joiners, std::span<const Link> links);

 private:
  using Sizes = boost::unordered_flat_map<Label, std::uint64_t>;

  std::vector<Label> labels_of(std::span<const Seq> seqs) const {
    return find_labels(tables_[kGroupOf], reading_, seqs);
  }
  Sizes sizes_of(std::span<const Label> labels) const;
  void detach_parts(Remainder& remainder, std::span<const GoneNode> gone, std::span<const Seq> loose_ends,
                    Sizes& sizes);
  index::UnionFind clusters_with(std::span<const Link> links, std::vector<Joiner>& joiners) const;

  Label new_group();
  void enter(Seq seq, Label label);
  void leave(Seq seq, Label label);
  void set_size(Label label, std::uint64_t size);  // 0 ends the group
  void show_changes();

  const Version& version_;
  index::ReadOptions reading_;
  DirectoryChanges& changes_;
  Counters& counters_;
  std::array<index::Table, kDirectoryCount> tables_;  // with the changes that have been shown
};

}  // namespace nearjoin::storage
