#include "storage/write/groups.h"

#include <algorithm>
#include <mutex>

#include "index/graph/union_find.h"
#include "index/search/neighbours.h"
#include "storage/directories.h"

namespace nearjoin {

GroupEditor::GroupEditor(const Version& version, Traffic traffic, DirectoryChanges& changes,
                         Counters& counters)
    : version_(version),
      reading_(version.reading(traffic)),
      changes_(changes),
      counters_(counters),
      tables_(version.directories) {}

std::vector<GroupEditor::Label> GroupEditor::labels_of(std::span<const Seq> seqs) const {
  std::vector<Label> labels(seqs.size(), kNoLabel);
  find_numbers(tables_[kGroupOf], reading_, seqs,
               [&](std::size_t i, const std::uint64_t* words, Ref) { labels[i] = words[1]; });
  return labels;
}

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

GroupEditor::Label GroupEditor::new_group() {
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
    tables_[directory].apply(changes_[directory].sorted().run(), Novelty::unknown);
  }
}

void GroupEditor::remove(std::span<const Seq> removed, std::span<const GoneNode> gone) {
  const std::vector<Label> labels = labels_of(removed);
  Sizes sizes = sizes_of(labels);
  if (sizes.empty()) return;
  for (std::size_t i = 0; i < removed.size(); ++i) {
    if (labels[i] == kNoLabel) continue;
    leave(removed[i], labels[i]);
    --sizes[labels[i]];
  }
  detach_parts(gone, SeqSet(removed.begin(), removed.end()), sizes);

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

void GroupEditor::visit_neighbours(ValueSpan values, const SeqSet& gone,
                                   const std::function<void(std::size_t, Seq)>& visit) const {
  std::mutex mutex;
  for_each_slice(values.size(), [&](std::size_t begin, std::size_t end) {
    version_.index.search(version_.lookup_of(values.subspan(begin, end - begin),
                                             version_.settings().threshold, reading_.traffic),
                          reading_, [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
                            const std::scoped_lock lock(mutex);
                            for (const Hit& hit : hits) {
                              if (!gone.contains(hit.ref)) visit(begin + hit.query, hit.ref);
                            }
                          });
  });
}

// Only a node that has gone altogether can split its group, so the traversal runs over nodes.
void GroupEditor::detach_parts(std::span<const GoneNode> gone, const SeqSet& removed, Sizes& sizes) {
  SeqSet gone_names;
  std::vector<Seq> former_members;
  for (const GoneNode& node : gone) {
    gone_names.insert(node.name);
    former_members.push_back(node.former_member);
  }
  const std::vector<Label> labels = labels_of(former_members);

  boost::unordered_flat_map<Label, std::size_t> component_numbers;
  std::vector<Label> component_labels;
  std::vector<std::size_t> component_of;
  std::vector<std::string_view> values;
  for (std::size_t i = 0; i < gone.size(); ++i) {
    if (labels[i] == kNoLabel || sizes[labels[i]] < 2) continue;
    const auto [found, is_new] = component_numbers.try_emplace(labels[i], component_labels.size());
    if (is_new) component_labels.push_back(labels[i]);
    component_of.push_back(found->second);
    values.push_back(gone[i].value);
  }
  std::vector<std::vector<Vertex>> seeds(component_labels.size());
  SeqSet seeded;
  visit_neighbours(values, gone_names, [&](std::size_t i, Seq node) {
    if (seeded.insert(node).second) seeds[component_of[i]].push_back(node);
  });

  NodeMembers members(version_, reading_.traffic);
  const Adjacency adjacency = [&](std::span<const Vertex> nodes, const auto& visit) {
    members.load(nodes);
    std::vector<Seq> holders(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) holders[i] = members.of(nodes[i]).front();
    const FetchedRecords fetched = version_.fetch(holders, Detail::whole, reading_.traffic);
    values.clear();
    for (const StoredRecord& stored : fetched.records) values.push_back(stored.record.value);
    visit_neighbours(values, gone_names, visit);
  };
  for (const DetachedPart& part : find_detached_parts(seeds, adjacency)) {
    std::vector<Seq> seqs;
    for (const Seq& node : part.vertices) {
      for (const Seq seq : members.of(node)) {
        if (!removed.contains(seq)) seqs.push_back(seq);
      }
    }
    const Label old_label = component_labels[part.component];
    sizes[old_label] -= seqs.size();
    for (const Seq seq : seqs) leave(seq, old_label);
    if (seqs.size() < 2) continue;
    const Label label = new_group();
    for (const Seq seq : seqs) enter(seq, label);
    set_size(label, seqs.size());
  }
}

void GroupEditor::join(std::span<const Joiner> joiners) {
  std::vector<Seq> stored;
  std::uint32_t cluster_count = 0;
  for (const Joiner& joiner : joiners) {
    if (!joiner.is_new) stored.push_back(joiner.seq);
    cluster_count = std::max(cluster_count, joiner.cluster + 1);
  }
  const std::vector<Label> labels = labels_of(stored);
  const Sizes sizes = sizes_of(labels);

  // Clusters that touch the same group become one.
  UnionFind merged(cluster_count);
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

}  // namespace nearjoin
