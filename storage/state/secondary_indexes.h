#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "storage/state/version.h"

// These read a version's secondary indexes, a batch at a time.
namespace nearjoin::storage {

// The records that have any of some ids, and for each the position of its id.
struct KnownIds {
  FetchedRecords found;
  std::vector<std::uint32_t> positions;
};
// `hashes` are those of the ids, by hash_each. The records that it reads from the disk share the memory of
// the batch's hits, so it throws TooManyHits if they are too large for the context.
KnownIds find_known_ids(const Version& version, std::span<const std::string_view> ids,
                        std::span<const std::uint64_t> hashes, const QueryContext& context);

// Returns a record for each id. That of an unknown id does not exist().
FetchedRecords find_by_id(const Version& version, std::span<const std::string_view> ids,
                          const QueryContext& context);

// Returns the one record that has the id. Throws not_found.
FetchedRecords require_record(const Version& version, std::string_view id);

std::vector<std::uint64_t> scatter_each(const auto& numbers) {
  std::vector<std::uint64_t> keys(numbers.size());
  std::ranges::transform(numbers, keys.begin(), scatter);
  return keys;
}

// Calls visit(position, seq) for the seqs that are listed under each of some seqs or labels, in no order.
void find_seqs(const index::Table& table, const QueryContext& context, const auto& keys, const auto& visit) {
  index::find_entries(
      table, context, scatter_each(keys),
      [&](std::size_t i, const std::uint64_t* /*words*/, index::Ref ref) { visit(i, Seq(ref)); });
}

inline constexpr GroupLabel kNoLabel{index::kMaxRef};

// These read kGroupOf and kGroupSizes. A record in no group has kNoLabel, whose size is 0.
std::vector<GroupLabel> find_labels(const index::Table& group_of, const QueryContext& context,
                                    std::span<const Seq> seqs);
std::vector<std::uint64_t> find_sizes(const index::Table& group_sizes, const QueryContext& context,
                                      std::span<const GroupLabel> labels);

// Visits each of the distinct values, with one large value in memory at a time.
void read_values(const Version& version, std::span<const Seq> value_ids, const QueryContext& context,
                 const index::ValueVisitor& visit);

// The records that have each distinct value.
class ValueMembers {
 public:
  ValueMembers(const Version& version, const QueryContext& context) : version_(version), context_(context) {}

  // Values may repeat, within a call and between calls.
  void load(std::span<const Seq> value_ids);
  void load(std::span<const index::Hit> hits);

  // Returns the records of a loaded value, oldest first. The span may be a view of `value_id` itself.
  std::span<const Seq> of(const Seq& value_id) const {
    const auto found = listed_.find(value_id);
    return found == listed_.end() ? std::span(&value_id, 1) : std::span<const Seq>(found->second);
  }
  std::span<const Seq> of(Seq&& value_id) const = delete;

 private:
  const Version& version_;
  const QueryContext& context_;
  boost::unordered_flat_map<Seq, std::vector<Seq>> listed_;
};

}  // namespace nearjoin::storage
