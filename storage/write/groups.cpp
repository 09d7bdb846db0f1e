#include "storage/write/groups.h"

#include <algorithm>

#include "index/graph/split.h"

namespace nearjoin::storage {

GroupEditor::Sizes GroupEditor::sizes_of(std::span<const GroupLabel> labels) const {
  Sizes sizes;
  std::vector<GroupLabel> wanted;
  for (const GroupLabel label : labels) {
    if (label != kNoLabel && sizes.try_emplace(label, 0).second) wanted.push_back(label);
  }
  const std::vector<std::uint64_t> found = find_sizes(tables_[kGroupSizes], context_, wanted);
  for (std::size_t i = 0; i < wanted.size(); ++i) sizes[wanted[i]] = found[i];
  return sizes;
}

GroupLabel GroupEditor::new_group() {
  ++counters_.groups;
  return counters_.next_label++;
}

void GroupEditor::enter(Seq seq, GroupLabel label) {
  changes_[kGroupOf].put(std::array<std::uint64_t, 2>{scatter(seq), label}.data(), seq);
  changes_[kGroupMembers].put(scatter(label), seq);
}

void GroupEditor::leave(Seq seq, GroupLabel label) {
  changes_[kGroupOf].erase(scatter(seq), seq);
  changes_[kGroupMembers].erase(scatter(label), seq);
}

void GroupEditor::set_size(GroupLabel label, std::uint64_t size) {
  if (size > 0) return changes_[kGroupSizes].put(std::array{scatter(label), size}.data(), label);
  changes_[kGroupSizes].erase(scatter(label), label);
  --counters_.groups;
}

void GroupEditor::show_changes() {
  for (const SecondaryIndex secondary : {kGroupOf, kGroupMembers, kGroupSizes}) {
    tables_[secondary] = version_.secondaries[secondary];
    tables_[secondary].apply(changes_[secondary].sorted().run(), index::InsertMode::unknown);
  }
}

void GroupEditor::remove(std::span<const Seq> removed, std::span<const GoneValue> gone,
                         std::span<const Link> cut) {
  std::vector<Seq> affected(removed.begin(), removed.end());
  for (const auto [older, newer] : cut) affected.insert(affected.end(), {older, newer});
  const std::vector<GroupLabel> labels = labels_of(affected);
  Sizes sizes = sizes_of(labels);
  if (sizes.empty()) return;
  for (std::size_t i = 0; i < removed.size(); ++i) {
    if (labels[i] == kNoLabel) continue;
    leave(removed[i], labels[i]);
    --sizes[labels[i]];
  }
  index::Table links = version_.secondaries[kLinks];
  links.apply(changes_[kLinks].sorted().run(), index::InsertMode::unknown);
  Remainder remainder(version_, context_, removed, gone, std::move(links));
  detach_parts(remainder, gone, std::span(affected).subspan(removed.size()), sizes);

  std::vector<GroupLabel> down_to_one;
  for (const auto& [label, size] : sizes) {
    set_size(label, size > 1 ? size : 0);
    if (size == 1) down_to_one.push_back(label);
  }
  show_changes();
  if (down_to_one.empty()) return;
  find_seqs(tables_[kGroupMembers], context_, down_to_one,
            [&](std::size_t i, Seq last) { leave(last, down_to_one[i]); });
  show_changes();
}

// Only a cut link, or a value that has gone altogether, can split a group. Each part lies next to one.
void GroupEditor::detach_parts(Remainder& remainder, std::span<const GoneValue> gone,
                               std::span<const Seq> loose_ends, Sizes& sizes) {
  boost::unordered_flat_map<GroupLabel, std::size_t> component_numbers;
  std::vector<GroupLabel> component_labels;
  std::vector<std::vector<index::Vertex>> seeds;
  boost::unordered_flat_set<index::Vertex> seeded;
  const auto seed = [&](GroupLabel label, index::Vertex value_id) {
    if (!seeded.insert(value_id).second) return;
    const auto [found, is_new] = component_numbers.try_emplace(label, seeds.size());
    if (is_new) {
      component_labels.push_back(label);
      seeds.emplace_back();
    }
    seeds[found->second].push_back(value_id);
  };

  std::vector<Seq> former_members(gone.size());
  std::ranges::transform(gone, former_members.begin(), &GoneValue::former_member);
  const std::vector<GroupLabel> former_labels = labels_of(former_members);
  std::vector<std::string_view> values;
  std::vector<GroupLabel> labels;
  for (std::size_t i = 0; i < gone.size(); ++i) {
    if (former_labels[i] == kNoLabel || sizes[former_labels[i]] < 2) continue;
    values.push_back(gone[i].value);
    labels.push_back(former_labels[i]);
  }
  remainder.values_near(values, [&](std::size_t i, index::Vertex value_id) { seed(labels[i], value_id); });
  labels = labels_of(loose_ends);
  remainder.values_of(loose_ends, [&](std::size_t i, index::Vertex value_id) { seed(labels[i], value_id); });

  for (const index::DetachedPart& part :
       index::find_detached_parts(seeds, std::bind_front(&Remainder::neighbours, &remainder))) {
    const std::vector<Seq> seqs = remainder.records_of(part.vertices);
    const GroupLabel old_label = component_labels[part.component];
    sizes[old_label] -= seqs.size();
    for (const Seq seq : seqs) leave(seq, old_label);
    if (seqs.size() < 2) continue;
    const GroupLabel label = new_group();
    for (const Seq seq : seqs) enter(seq, label);
    set_size(label, seqs.size());
  }
}

// Makes the ends of the links joiners, unless they are already.
index::UnionFind GroupEditor::clusters_with(std::span<const Link> links, std::vector<Joiner>& joiners) const {
  std::uint32_t count = 0;
  boost::unordered_flat_map<Seq, std::uint32_t> clusters;
  for (const Joiner& joiner : joiners) {
    count = std::max(count, joiner.cluster + 1);
    if (!links.empty()) clusters.emplace(joiner.seq, joiner.cluster);
  }
  index::UnionFind merged(count + 2 * links.size());
  for (const auto [older, newer] : links) {
    for (const Seq end : {older, newer}) {
      if (clusters.try_emplace(end, count).second)
        joiners.push_back({end, count++, end >= version_.counters.next_seq});
    }
    merged.unite(clusters[older], clusters[newer]);
  }
  return merged;
}

void GroupEditor::join(std::vector<Joiner> joiners, std::span<const Link> links) {
  index::UnionFind merged = clusters_with(links, joiners);
  std::vector<Seq> stored;
  for (const Joiner& joiner : joiners) {
    if (!joiner.is_new) stored.push_back(joiner.seq);
  }
  const std::vector<GroupLabel> labels = labels_of(stored);
  const Sizes sizes = sizes_of(labels);

  // Clusters that touch the same group become one.
  boost::unordered_flat_map<GroupLabel, std::uint32_t> cluster_of;
  std::vector<Joiner> ungrouped;
  auto next_label = labels.begin();
  for (const Joiner& joiner : joiners) {
    if (const GroupLabel label = joiner.is_new ? kNoLabel : *next_label++; label == kNoLabel) {
      ungrouped.push_back(joiner);
    } else {
      merged.unite(joiner.cluster, cluster_of.try_emplace(label, joiner.cluster).first->second);
    }
  }

  struct Target {
    GroupLabel label = kNoLabel;
    std::uint64_t size = 0;
  };
  boost::unordered_flat_map<std::uint32_t, Target> targets;
  for (const auto& [label, cluster] : cluster_of) {
    Target& target = targets[merged.find(cluster)];
    if (target.label == kNoLabel || sizes.at(label) > sizes.at(target.label)) target.label = label;
    target.size += sizes.at(label);
  }
  for (const Joiner& joiner : ungrouped) {
    Target& target = targets[merged.find(joiner.cluster)];
    if (target.label == kNoLabel) target.label = new_group();
    enter(joiner.seq, target.label);
    ++target.size;
  }
  for (const auto& [cluster, target] : targets) set_size(target.label, target.size);

  std::vector<GroupLabel> absorbed;
  std::vector<GroupLabel> absorbers;
  for (const auto& [label, cluster] : cluster_of) {
    const GroupLabel absorber = targets[merged.find(cluster)].label;
    if (absorber == label) continue;
    absorbed.push_back(label);
    absorbers.push_back(absorber);
    set_size(label, 0);
  }
  find_seqs(tables_[kGroupMembers], context_, absorbed, [&](std::size_t i, Seq seq) {
    leave(seq, absorbed[i]);
    enter(seq, absorbers[i]);
  });
}

}  // namespace nearjoin::storage
