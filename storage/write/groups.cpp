#include "storage/write/groups.h"

#include <algorithm>

#include "index/graph/split.h"

namespace nearjoin::storage {

GroupEditor::GroupEditor(const Version& version, index::CachePolicy cache, DirectoryChanges& changes,
                         Counters& counters)
    : version_(version),
      reading_(version.reading(cache)),
      changes_(changes),
      counters_(counters),
      tables_(version.directories) {}

GroupEditor::Sizes GroupEditor::sizes_of(std::span<const Label> labels) const {
  Sizes sizes;
  std::vector<Label> wanted;
  for (const Label label : labels) {
    if (label != kNoLabel && sizes.try_emplace(label, 0).second) wanted.push_back(label);
  }
  find_numbers(tables_[kGroupSizes], reading_, wanted,
               [&](std::size_t, const std::uint64_t* words, Label label) { sizes[label] = words[1]; });
  return sizes;
}

Label GroupEditor::new_group() {
  ++counters_.groups;
  return counters_.next_label++;
}

void GroupEditor::enter(Seq seq, Label label) {
  changes_[kGroupOf].put(std::array{scatter(seq), label}.data(), seq);
  changes_[kGroupMembers].put(scatter(label), seq);
}

void GroupEditor::leave(Seq seq, Label label) {
  changes_[kGroupOf].erase(scatter(seq), seq);
  changes_[kGroupMembers].erase(scatter(label), seq);
}

void GroupEditor::set_size(Label label, std::uint64_t size) {
  if (size > 0) return changes_[kGroupSizes].put(std::array{scatter(label), size}.data(), label);
  changes_[kGroupSizes].erase(scatter(label), label);
  --counters_.groups;
}

void GroupEditor::show_changes() {
  for (const Directory directory : {kGroupOf, kGroupMembers, kGroupSizes}) {
    tables_[directory] = version_.directories[directory];
    tables_[directory].apply(changes_[directory].sorted().run(), index::InsertMode::unknown);
  }
}

void GroupEditor::remove(std::span<const Seq> removed, std::span<const GoneNode> gone,
                         std::span<const Link> cut) {
  std::vector<Seq> affected(removed.begin(), removed.end());
  for (const auto [older, newer] : cut) affected.insert(affected.end(), {older, newer});
  const std::vector<Label> labels = labels_of(affected);
  Sizes sizes = sizes_of(labels);
  if (sizes.empty()) return;
  for (std::size_t i = 0; i < removed.size(); ++i) {
    if (labels[i] == kNoLabel) continue;
    leave(removed[i], labels[i]);
    --sizes[labels[i]];
  }
  index::Table links = version_.directories[kLinks];
  links.apply(changes_[kLinks].sorted().run(), index::InsertMode::unknown);
  Remainder remainder(version_, reading_.cache, removed, gone, std::move(links));
  detach_parts(remainder, gone, std::span(affected).subspan(removed.size()), sizes);

  std::vector<Label> down_to_one;
  for (const auto& [label, size] : sizes) {
    set_size(label, size > 1 ? size : 0);
    if (size == 1) down_to_one.push_back(label);
  }
  show_changes();
  if (down_to_one.empty()) return;
  find_numbers(tables_[kGroupMembers], reading_, down_to_one,
               [&](std::size_t i, const std::uint64_t* /*words*/, Seq last) { leave(last, down_to_one[i]); });
  show_changes();
}

// Only a cut link, or a node that has gone altogether, can split a group. Each part lies next to one.
void GroupEditor::detach_parts(Remainder& remainder, std::span<const GoneNode> gone,
                               std::span<const Seq> loose_ends, Sizes& sizes) {
  boost::unordered_flat_map<Label, std::size_t> component_numbers;
  std::vector<Label> component_labels;
  std::vector<std::vector<index::Vertex>> seeds;
  boost::unordered_flat_set<Seq> seeded;
  const auto seed = [&](Label label, Seq node) {
    if (!seeded.insert(node).second) return;
    const auto [found, is_new] = component_numbers.try_emplace(label, seeds.size());
    if (is_new) {
      component_labels.push_back(label);
      seeds.emplace_back();
    }
    seeds[found->second].push_back(node);
  };

  std::vector<Seq> former_members(gone.size());
  std::ranges::transform(gone, former_members.begin(), &GoneNode::former_member);
  const std::vector<Label> former_labels = labels_of(former_members);
  std::vector<std::string_view> values;
  std::vector<Label> labels;
  for (std::size_t i = 0; i < gone.size(); ++i) {
    if (former_labels[i] == kNoLabel || sizes[former_labels[i]] < 2) continue;
    values.push_back(gone[i].value);
    labels.push_back(former_labels[i]);
  }
  remainder.nodes_near(values, [&](std::size_t i, Seq node) { seed(labels[i], node); });
  labels = labels_of(loose_ends);
  remainder.nodes_of(loose_ends, [&](std::size_t i, Seq node) { seed(labels[i], node); });

  for (const index::DetachedPart& part :
       index::find_detached_parts(seeds, std::bind_front(&Remainder::neighbours, &remainder))) {
    const std::vector<Seq> seqs = remainder.records_of(part.vertices);
    const Label old_label = component_labels[part.component];
    sizes[old_label] -= seqs.size();
    for (const Seq seq : seqs) leave(seq, old_label);
    if (seqs.size() < 2) continue;
    const Label label = new_group();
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
  const std::vector<Label> labels = labels_of(stored);
  const Sizes sizes = sizes_of(labels);

  // Clusters that touch the same group become one.
  boost::unordered_flat_map<Label, std::uint32_t> cluster_of;
  std::vector<Joiner> ungrouped;
  auto next_label = labels.begin();
  for (const Joiner& joiner : joiners) {
    if (const Label label = joiner.is_new ? kNoLabel : *next_label++; label == kNoLabel) {
      ungrouped.push_back(joiner);
    } else {
      merged.unite(joiner.cluster, cluster_of.try_emplace(label, joiner.cluster).first->second);
    }
  }

  struct Target {
    Label label = kNoLabel;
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

  std::vector<Label> absorbed;
  std::vector<Label> absorbers;
  for (const auto& [label, cluster] : cluster_of) {
    const Label absorber = targets[merged.find(cluster)].label;
    if (absorber == label) continue;
    absorbed.push_back(label);
    absorbers.push_back(absorber);
    set_size(label, 0);
  }
  find_numbers(tables_[kGroupMembers], reading_, absorbed,
               [&](std::size_t i, const std::uint64_t* /*words*/, Seq seq) {
                 leave(seq, absorbed[i]);
                 enter(seq, absorbers[i]);
               });
}

}  // namespace nearjoin::storage
