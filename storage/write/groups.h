#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "index/graph/union_find.h"
#include "storage/state/secondary_indexes.h"
#include "storage/write/list_editor.h"
#include "storage/write/remainder.h"

namespace nearjoin::storage {

// A record that must end up in one group with the others of its cluster.
struct Joiner {
  Seq seq;
  std::uint32_t cluster;
  bool is_new;
};

// Works out how one commit changes the groups. A group is a label on each of its records. A merge relabels
// all but the largest group, and a split all but one part.
class GroupEditor {
 public:
  // It adds to the draft; the version stays as it is.
  GroupEditor(const Version& version, const QueryContext& context, CommitMemory& memory, CommitDraft& draft)
      : version_(version),
        context_(context),
        memory_(memory),
        changes_(draft.secondaries),
        counters_(draft.counters),
        tables_(version.secondaries),
        members_(lists_, draft) {}

  // Call these in this order, each at most once. The changes must already have the cut links, and not yet the
  // new ones. Both throw TooManyHits.
  void remove(std::span<const Seq> removed, std::span<const GoneValue> gone, std::span<const Link> cut);
  void join(std::vector<Joiner> joiners, std::span<const Link> links);

 private:
  using Sizes = boost::unordered_flat_map<GroupLabel, std::uint64_t>;

  std::vector<GroupLabel> labels_of(std::span<const Seq> seqs) const {
    return find_labels(tables_, context_, seqs);
  }
  Sizes sizes_of(std::span<const GroupLabel> labels) const;
  std::vector<BrokenGroup> broken_groups(std::span<const GoneValue> gone, std::span<const Seq> loose_ends,
                                         const Sizes& sizes) const;
  std::uint64_t detach(GroupLabel label, std::span<const SeqBlock> part);
  index::UnionFind clusters_with(std::span<const Link> links, std::vector<Joiner>& joiners) const;

  GroupLabel new_group();
  void set_size(GroupLabel label, std::uint64_t size);  // 0 ends the group
  void show_changes();                                  // to later reads of this editor

  const Version& version_;
  const QueryContext& context_;
  CommitMemory& memory_;
  std::array<index::Entries, kSecondaryCount>& changes_;
  Counters& counters_;
  Secondaries tables_;  // with the changes that have been shown
  MemberLists lists_{tables_, kGroupMembers, context_.cache};
  ListEditor members_;
};

}  // namespace nearjoin::storage
