#pragma once

#include "storage/state/member_lists.h"
#include "storage/write/draft.h"

namespace nearjoin::storage {

// Turns changes to the member lists of one kind into changes to their tables. With a group's list it also
// changes what says which group a record is in.
class ListEditor {
 public:
  // About what a commit takes to move a block from one list to another, until it is applied.
  static constexpr std::uint64_t kBytesForAMove = 640;

  ListEditor(MemberLists lists, CommitDraft& draft) : lists_(lists), changes_(draft.secondaries) {}

  // No seq may both enter and leave one list, though it may leave twice. `size` is what the list grows to.
  void add(ListName name, SeqBlock block, std::uint64_t size);
  void remove(ListName name, SeqBlock block);

  // Adds the changes so far to the draft. They must show in the lists' tables before there are more.
  void finish();

 private:
  struct Change {
    ListName name;
    SeqBlock block;
  };
  struct BlockChange {
    std::uint64_t before = 0;
    std::uint64_t added = 0;
    std::uint64_t removed = 0;
  };
  template <typename Value>
  using ByListAndNumber = boost::unordered_flat_map<std::pair<ListName, std::uint64_t>, Value>;

  static void append(Change change, std::vector<Change>& changes);
  boost::unordered_flat_map<ListName, bool> pack_loose_members();
  ByListAndNumber<std::int64_t> write_blocks(ByListAndNumber<BlockChange> blocks);
  void write_directories(ByListAndNumber<std::int64_t> counts);
  void put_loose(Change change);
  void erase_loose(Change change);
  void write_packed(std::uint64_t key, index::Ref ref, std::uint64_t word);

  MemberLists lists_;
  std::array<index::Entries, kSecondaryCount>& changes_;
  std::vector<Change> removed_;
  std::vector<Change> added_loose_;
  std::vector<Change> added_packed_;
};

}  // namespace nearjoin::storage
