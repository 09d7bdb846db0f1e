#include "storage/write/list_editor.h"

namespace nearjoin::storage {
namespace {

// Earlier formats left any number of members loose. Each commit that changes their list packs so many.
constexpr std::size_t kMostPackedAtOnce = 1 << 14;

}  // namespace

void ListEditor::append(Change change, std::vector<Change>& changes) {
  if (changes.empty() || changes.back().name != change.name ||
      changes.back().block.number != change.block.number) {
    changes.push_back(change);
  } else {
    changes.back().block.bits |= change.block.bits;
  }
}

void ListEditor::add(ListName name, SeqBlock block, std::uint64_t size) {
  append({name, block}, size > kMostLooseMembers ? added_packed_ : added_loose_);
}

void ListEditor::remove(ListName name, SeqBlock block) { append({name, block}, removed_); }

// A record that changes groups keeps its entry in kGroupOf, so the loose are put after all that is erased.
void ListEditor::finish() {
  if (!removed_.empty() || !added_packed_.empty()) {
    const boost::unordered_flat_map<ListName, bool> has_packed = pack_loose_members();
    ByListAndNumber<BlockChange> blocks;
    for (const auto& [name, block] : std::exchange(added_packed_, {}))
      blocks[{name, block.number}].added |= block.bits;
    for (const auto& [name, block] : std::exchange(removed_, {})) {
      if (has_packed.at(name)) {
        blocks[{name, block.number}].removed |= block.bits;
      } else {
        erase_loose({name, block});
      }
    }
    write_directories(write_blocks(std::move(blocks)));
  }
  for (const Change& change : std::exchange(added_loose_, {})) put_loose(change);
}

// Goes through the lists that lose members or gain packed ones, and says which of them have any packed.
boost::unordered_flat_map<ListName, bool> ListEditor::pack_loose_members() {
  boost::unordered_flat_map<ListName, bool> has_packed;
  std::vector<ListName> names;
  for (const Change& change : added_packed_) {
    if (has_packed.try_emplace(change.name, true).second) names.push_back(change.name);
  }
  std::vector<std::size_t> may_stay(names.size());
  for (const Change& change : removed_) {
    if (has_packed.try_emplace(change.name, false).second) names.push_back(change.name);
  }
  may_stay.resize(names.size(), kMostLooseMembers);

  std::size_t room = kMostPackedAtOnce;
  const auto pack = [&](std::size_t i, Seq seq) {
    if (may_stay[i] > 0) {
      --may_stay[i];
    } else if (room > 0) {
      --room;
      has_packed[names[i]] = true;
      erase_loose({names[i], SeqBlock::of(seq)});
      append({names[i], SeqBlock::of(seq)}, added_packed_);
    }
  };
  for (const std::size_t i : lists_.find_loose(names, pack)) has_packed[names[i]] = true;
  return has_packed;
}

// Returns by how much the count of each window changes.
ListEditor::ByListAndNumber<std::int64_t> ListEditor::write_blocks(ByListAndNumber<BlockChange> blocks) {
  ByListAndNumber<std::int64_t> counts;
  std::vector<PackedKey> windows;
  for (const auto& [place, change] : blocks) {
    const PackedKey key{lists_.kind, place.first, place.second / kWindowBlocks};
    if (counts.try_emplace({key.name, key.window}, 0).second) windows.push_back(key);
  }
  lists_.find_packed(windows, [&](std::size_t i, index::Ref block, std::uint64_t bits) {
    if (const auto found = blocks.find({windows[i].name, block}); found != blocks.end())
      found->second.before = bits;
  });

  for (const auto& [place, change] : blocks) {
    const auto [name, block] = place;
    const std::uint64_t packed = change.before | change.added;
    erase_loose({name, {block, change.removed & ~packed}});
    const std::uint64_t after = packed & ~change.removed;
    if (after == change.before) continue;
    counts[{name, block / kWindowBlocks}] += std::popcount(after) - std::popcount(change.before);
    write_packed(PackedKey{lists_.kind, name, block / kWindowBlocks}.encode(), block, after);
    if (lists_.kind == kGroupMembers) write_packed(key_of_labels(block), name, after);
  }
  return counts;
}

void ListEditor::write_directories(ByListAndNumber<std::int64_t> counts) {
  struct Total {
    std::int64_t before = 0;
    std::int64_t gain = 0;
  };
  boost::unordered_flat_map<ListName, Total> totals;
  std::vector<PackedKey> directories;
  for (const auto& [place, gain] : counts) {
    if (!totals.contains(place.first)) directories.push_back({lists_.kind, place.first, kDirectory});
    totals[place.first].gain += gain;
  }
  lists_.find_packed(directories, [&](std::size_t i, index::Ref window, std::uint64_t count) {
    totals[directories[i].name].before += static_cast<std::int64_t>(count);
    if (const auto found = counts.find({directories[i].name, window}); found != counts.end())
      found->second += static_cast<std::int64_t>(count);
  });

  for (const auto& [place, count] : counts)
    write_packed(PackedKey{lists_.kind, place.first, kDirectory}.encode(), place.second, count);
  for (const auto& [name, total] : totals) {
    const std::int64_t after = total.before + total.gain;
    if (total.before == 0 && after > 0) changes_[lists_.kind].put(scatter(name), kPackedMark);
    if (total.before > 0 && after == 0) changes_[lists_.kind].erase(scatter(name), kPackedMark);
  }
}

void ListEditor::put_loose(Change change) {
  change.block.for_each([&](Seq seq) {
    changes_[lists_.kind].put(scatter(change.name), seq);
    if (lists_.kind == kGroupMembers) changes_[kGroupOf].put(scatter(seq), &change.name, seq);
  });
}

void ListEditor::erase_loose(Change change) {
  change.block.for_each([&](Seq seq) {
    changes_[lists_.kind].erase(scatter(change.name), seq);
    if (lists_.kind == kGroupMembers) changes_[kGroupOf].erase(scatter(seq), seq);
  });
}

// An entry whose word is zero is erased.
void ListEditor::write_packed(std::uint64_t key, index::Ref ref, std::uint64_t word) {
  word == 0 ? changes_[kPackedMembers].erase(key, ref) : changes_[kPackedMembers].put(key, &word, ref);
}

}  // namespace nearjoin::storage
