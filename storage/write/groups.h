#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "index/graph/union_find.h"
#include "storage/write/draft.h"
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
  // It adds to the draft; the version stays as it is.
  GroupEditor(const Version& version, const QueryContext& context, CommitDraft& draft)
      : version_(version),
        context_(context),
        changes_(draft.secondaries),
        counters_(draft.counters),
        tables_(version.secondaries) {}

  // Call these in this order, each at most once. The changes must already have the cut links, and not yet the
  // new ones.
  void remove(std::span<const Seq> removed, std::span<const GoneValue> gone, std::span<const Link> cut);
  void join(std::vector<Joiner> joiners, std::span<const Link> links);

 private:
  using Sizes = boost::unordered_flat_map<GroupLabel, std::uint64_t>;

  std::vector<GroupLabel> labels_of(std::span<const Seq> seqs) const {
    return find_labels(tables_[kGroupOf], context_, seqs);
  }
  Sizes sizes_of(std::span<const GroupLabel> labels) const;
  void detach_parts(Remainder& remainder, std::span<const GoneValue> gone, std::span<const Seq> loose_ends,
                    Sizes& sizes);
  index::UnionFind clusters_with(std::span<const Link> links, std::vector<Joiner>& joiners) const;

  GroupLabel new_group();
  void enter(Seq seq, GroupLabel label);
  void leave(Seq seq, GroupLabel label);
  void set_size(GroupLabel label, std::uint64_t size);  // 0 ends the group
  void show_changes();                                  // to later reads of this editor

  const Version& version_;
  const QueryContext& context_;
  std::array<index::Entries, kSecondaryCount>& changes_;
  Counters& counters_;
  std::array<index::Table, kSecondaryCount> tables_;  // with the changes that have been shown
};

}  // namespace nearjoin::storage
