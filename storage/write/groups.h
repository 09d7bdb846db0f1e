#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <span>

#include "index/graph/split.h"
#include "storage/journal.h"

namespace nearjoin {

// A node that has lost all the records that it had.
struct GoneNode {
  Seq name;
  std::string_view value;
  Seq former_member;
};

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
  GroupEditor(const Version& version, Traffic traffic, DirectoryChanges& changes, Counters& counters);

  // In this order, each at most once.
  void remove(std::span<const Seq> removed, std::span<const GoneNode> gone);
  void join(std::span<const Joiner> joiners);

 private:
  using Label = std::uint64_t;
  using Sizes = boost::unordered_flat_map<Label, std::uint64_t>;
  using SeqSet = boost::unordered_flat_set<Seq>;
  static constexpr Label kNoLabel = kMaxRef;

  std::vector<Label> labels_of(std::span<const Seq> seqs) const;
  Sizes sizes_of(std::span<const Label> labels) const;
  void visit_neighbours(ValueSpan values, const SeqSet& gone,
                        const std::function<void(std::size_t, Seq)>& visit) const;
  void detach_parts(std::span<const GoneNode> gone, const SeqSet& removed, Sizes& sizes);

  Label new_group();
  void enter(Seq seq, Label label);
  void leave(Seq seq, Label label);
  void set_size(Label label, std::uint64_t size);  // 0 ends the group
  void show_changes();

  const Version& version_;
  Reading reading_;
  DirectoryChanges& changes_;
  Counters& counters_;
  std::array<Table, kDirectoryCount> tables_;  // with the changes that have been shown
};

}  // namespace nearjoin
