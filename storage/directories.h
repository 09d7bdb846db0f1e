#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "storage/version.h"

// Reading a version's directories, a batch at a time.
namespace nearjoin::storage {

// The records that have any of some ids, and for each the position of its id.
struct KnownIds {
  FetchedRecords found;
  std::vector<std::uint32_t> positions;
};
// `hashes` are those of the ids, by hash_each. `most_bytes` is as for Records::fetch.
KnownIds find_known_ids(const Version& version, std::span<const std::string_view> ids,
                        std::span<const std::uint64_t> hashes, index::CachePolicy cache,
                        std::size_t most_bytes);

// One for each id; an unknown one does not exist().
FetchedRecords find_by_id(const Version& version, std::span<const std::string_view> ids,
                          index::CachePolicy cache, std::size_t most_bytes = ~std::size_t{0});

// The one record. Throws not_found.
FetchedRecords require_record(const Version& version, std::string_view id);

// Visits the entries that a directory has for each of the numbers, in no order.
void find_numbers(const index::Table& directory, index::ReadOptions reading,
                  std::span<const std::uint64_t> numbers, const index::EntryVisitor& visit);

// Names a group inside the directories.
using Label = std::uint64_t;
inline constexpr Label kNoLabel = index::kMaxRef;

// From the directories kGroupOf and kGroupSizes, one for each. A record in no group has kNoLabel, of size 0.
std::vector<Label> find_labels(const index::Table& group_of, index::ReadOptions reading,
                               std::span<const Seq> seqs);
std::vector<std::uint64_t> find_sizes(const index::Table& group_sizes, index::ReadOptions reading,
                                      std::span<const Label> labels);

// Visits the value of each node, with one large value in memory at a time.
void read_values(const Version& version, std::span<const Seq> nodes, index::CachePolicy cache,
                 const index::ValueVisitor& visit);

// The records that share each node's value.
class NodeMembers {
 public:
  NodeMembers(const Version& version, index::CachePolicy cache) : version_(version), cache_(cache) {}

  // Nodes may repeat, within a call and between calls.
  void load(std::span<const Seq> nodes);
  void load(std::span<const index::Hit> hits);

  // Oldest first, of a node that was loaded. The span may be of `node` itself.
  std::span<const Seq> of(const Seq& node) const {
    const auto found = listed_.find(node);
    return found == listed_.end() ? std::span(&node, 1) : std::span<const Seq>(found->second);
  }
  std::span<const Seq> of(Seq&& node) const = delete;

 private:
  const Version& version_;
  index::CachePolicy cache_;
  boost::unordered_flat_map<Seq, std::vector<Seq>> listed_;
};

}  // namespace nearjoin::storage
