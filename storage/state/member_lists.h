#pragma once

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "base/cancellation.h"
#include "base/smallest.h"
#include "storage/state/version.h"

// The records that have one value, or are in one group, are a list, which the value id or the label names.
//
// A member is loose or packed. A loose one is an entry under the list's name. One key's entries lie on one
// page, so the members of a longer list are packed instead: they are bits in kPackedMembers, under a key for
// each window of seqs. A directory counts them by window, and a mark among the loose members says that there
// is one. So a list's size and any stretch of it take a few small reads, however long it is.
namespace nearjoin::storage {

inline constexpr std::size_t kMostLooseMembers = 256;
inline constexpr Seq kPackedMark = kNoSeq;

inline constexpr std::uint64_t kBlockSeqs = 64;
inline constexpr std::uint64_t kWindowBlocks = 512;
inline constexpr std::uint64_t kWindowSeqs = kWindowBlocks * kBlockSeqs;
inline constexpr std::uint64_t kDirectory = kNoSeq / kWindowSeqs;  // the last window, which no seq reaches
inline constexpr Seq kSeqLimit{kDirectory * kWindowSeqs};

// Some of 64 seqs in a row.
struct SeqBlock {
  std::uint64_t number = 0;
  std::uint64_t bits = 0;

  static SeqBlock of(Seq seq) { return {seq / kBlockSeqs, std::uint64_t{1} << seq % kBlockSeqs}; }

  std::size_t size() const { return std::popcount(bits); }
  void for_each(const auto& visit) const {
    for (std::uint64_t left = bits; left != 0; left &= left - 1)
      visit(Seq(number * kBlockSeqs + std::countr_zero(left)));
  }
};

using ListName = std::uint64_t;

// What the entries under a key of kPackedMembers are about. Each has a block's number for its ref and the
// block's bits for its second word, or in the directory a window's number and its count.
struct PackedKey {
  SecondaryIndex kind;  // kValueMembers or kGroupMembers
  ListName name;
  std::uint64_t window;

  std::uint64_t encode() const {
    return scatter(name << 25 | std::uint64_t{kind == kGroupMembers} << 24 | window);
  }
  static PackedKey decode(std::uint64_t key) {
    const std::uint64_t number = unscatter(key);
    return {(number >> 24 & 1) != 0 ? kGroupMembers : kValueMembers, number >> 25, number & kDirectory};
  }
};

// kPackedMembers also does the work of kGroupOf for the packed. Under this key, whose name no list reaches,
// each group with members in the block has its label for a ref and its bits for a second word.
constexpr std::uint64_t key_of_labels(std::uint64_t block) { return scatter(~block); }

// The lists of one kind. A value that lists nothing has one member, the record that gave it its id.
struct MemberLists {
  const Secondaries& tables;
  SecondaryIndex kind;
  CachePolicy cache;

  static MemberLists of_values(const Version& version, const QueryContext& context) {
    return {version.secondaries, kValueMembers, context.cache};
  }
  static MemberLists of_groups(const Version& version, const QueryContext& context) {
    return {version.secondaries, kGroupMembers, context.cache};
  }

  // Each of these visits in no order, and gives the position of the name or key that it asked about.

  // Visits all the members.
  void find_blocks(std::span<const ListName> names,
                   const std::function<void(std::size_t, SeqBlock)>& visit) const;
  // Visits the loose ones, and returns the positions of the lists that have packed ones too.
  std::vector<std::size_t> find_loose(std::span<const ListName> names,
                                      const std::function<void(std::size_t, Seq)>& visit) const;
  // Visits the ref and the second word of each entry.
  void find_packed(std::span<const PackedKey> keys,
                   const std::function<void(std::size_t, index::Ref, std::uint64_t)>& visit) const;
};

std::vector<ListName> names_of(const auto& numbers) { return {numbers.begin(), numbers.end()}; }
std::vector<ListName> values_hit(std::span<const index::Hit> hits);

// The sizes of some lists, and the oldest members of each, all read in one batch.
class ListHeads {
 public:
  // Reads up to `most` members of each list, which is at least 1. Names may repeat. Throws TooManyHits if
  // that comes to more than `most_in_all`.
  ListHeads(MemberLists lists, std::vector<ListName> names, std::size_t most,
            std::size_t most_in_all = ~std::size_t{0})
      : ListHeads(lists, std::move(names), Seq(), most, most_in_all) {}

  // Each of these takes one of the names.
  std::uint64_t size(ListName name) const {
    const Head* head = find(name);
    return head == nullptr ? 1 : head->size;
  }
  Seq oldest(ListName name) const {
    const Head* head = find(name);
    if (head != nullptr && head->members.items().empty()) throw_damaged();
    return head == nullptr ? Seq(name) : head->members.items().front();
  }
  // Visits the members from `from` on, oldest first, until the visitor returns false. Past the head, it reads
  // on in pages.
  void for_each(ListName name, Seq from, const auto& visit) const {
    const Head* head = find(name);
    if (head == nullptr) {
      if (name >= from) visit(Seq(name));
      return;
    }
    std::unique_ptr<const ListHeads> page;
    for (const ListHeads* read = this; head != nullptr; read = page.get(), head = read->find(name)) {
      const std::span<const Seq> seqs = head->members.items();
      if (!std::all_of(std::ranges::lower_bound(seqs, from), seqs.end(), std::cref(visit))) return;
      if (seqs.size() < read->most_ || seqs.size() == head->size) return;
      stop_if_cancelled();
      from = std::max(from, seqs.back() + 1);
      page = read_page(name, from, page ? std::min(4 * page->most_, kWindowSeqs) : kMostLooseMembers);
    }
  }

 private:
  struct Head {
    Smallest<Seq> members;
    std::uint64_t size = 0;
  };

  ListHeads(MemberLists lists, std::vector<ListName> names, Seq from, std::size_t most,
            std::size_t most_in_all);

  const Head* find(ListName name) const {
    const auto found = heads_.find(name);
    return found == heads_.end() ? nullptr : &found->second;
  }
  Head& head_of(ListName name);
  void offer(Head& head, Seq seq);
  std::vector<PackedKey> first_windows(std::span<const PackedKey> directories);
  std::unique_ptr<const ListHeads> read_page(ListName name, Seq from, std::size_t most) const;

  MemberLists lists_;
  Seq from_;
  std::size_t most_;
  std::size_t room_;  // for so many more members
  boost::unordered_flat_map<ListName, Head> heads_;
};

}  // namespace nearjoin::storage
