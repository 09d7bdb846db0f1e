#include "storage/maintenance/primaries.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "index/graph/packed_partition.h"
#include "storage/maintenance/regions.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kRecordsInAPartition = 4096;
constexpr std::size_t kBatchBytes = 1 << 20;

class PrimaryWriter {
 public:
  PrimaryWriter(const Version& version, const PartitionOptions& options, KeyspaceId keyspace, Disk& disk)
      : manifest_{options, version.counters.commits, version.counters.next_seq},
        records_(version.counters.records),
        keyspace_(keyspace),
        disk_(disk) {}

  void add(const index::Region& region, const QueryContext& context) {
    const index::RegionEdges edges(region);
    index::Partitioner partitioner(edges, partitions_for(region.size()));
    const std::size_t sets = manifest_.options.sets;
    std::vector<Place> places(region.size() * sets);
    for (std::size_t set = 0; set < sets; ++set) {
      context.check();
      const index::PartitionSet cut = partitioner.next_set();
      std::vector<std::vector<std::uint32_t>> members(partitioner.partitions());
      for (std::uint32_t i = 0; i < region.size(); ++i) members[cut.part_of[i]].push_back(i);
      std::erase(members, std::vector<std::uint32_t>());
      std::vector<index::Colour> colours(region.size(), index::kNoColour);
      for (const std::vector<std::uint32_t>& part : members) {
        const std::uint32_t number = manifest_.partitions.size();
        PartitionFacts facts{.set = set, .records = part.size(), .first_colour = next_colour_};
        next_colour_ = index::colour_partition(edges, cut.part_of, part, next_colour_, colours);
        for (const std::uint32_t i : part) {
          places[i * sets + set] = {number, cut.depths[i]};
          facts.cut_edges += edges.cut_edges(i, cut.part_of);
        }
        const std::string bytes = index::pack_partition(region, part, cut.depths, colours);
        facts.bytes = bytes.size();
        put(partitions_table(keyspace_), number, bytes);
        manifest_.partitions.push_back(facts);
      }
    }
    for (std::uint32_t i = 0; i < region.size(); ++i)
      manifest_.partitions[places[i * sets].partition].best_depths.add(partitioner.best_depths()[i]);
    write_places(region, places);
    disk_.write(*batch_, Sync::no);
    batch_.emplace(disk_);
  }

  Manifest finish() { return std::move(manifest_); }

 private:
  // A region's share of a set.
  std::uint32_t partitions_for(std::uint64_t records) {
    const std::uint64_t wanted = manifest_.options.partitions;
    if (wanted == 0) return (records + kRecordsInAPartition - 1) / kRecordsInAPartition;
    const std::uint64_t before = wanted * records_done_ / records_;
    records_done_ += records;
    return wanted * records_done_ / records_ - before;
  }

  // Earlier regions may have records on the same pages.
  void write_places(const index::Region& region, std::span<const Place> places) {
    std::vector<std::uint32_t> by_seq(region.size());
    std::iota(by_seq.begin(), by_seq.end(), 0);
    std::ranges::sort(by_seq, {}, [&](std::uint32_t i) { return region.vertex(i); });
    const std::size_t sets = manifest_.options.sets;
    const DiskView earlier(disk_);
    for (auto next = by_seq.begin(); next != by_seq.end();) {
      const std::uint64_t number = region.vertex(*next) / kPagePlaces;
      std::string page = earlier.get(places_table(keyspace_), number).value_or("");
      page.resize(kPagePlaces * sets * sizeof(Place));
      for (; next != by_seq.end() && region.vertex(*next) / kPagePlaces == number; ++next) {
        std::memcpy(&page[region.vertex(*next) % kPagePlaces * sets * sizeof(Place)], &places[*next * sets],
                    sets * sizeof(Place));
      }
      put(places_table(keyspace_), number, page);
    }
  }

  void put(TableId table, std::uint64_t position, std::string_view value) {
    batch_->put(table, position, value);
    if (batch_->bytes() < kBatchBytes) return;
    disk_.write(*batch_, Sync::no);
    batch_.emplace(disk_);
  }

  Manifest manifest_;
  std::uint64_t records_;
  std::uint64_t records_done_ = 0;
  index::Colour next_colour_ = 0;
  KeyspaceId keyspace_;
  Disk& disk_;
  std::optional<Batch> batch_{disk_};
};

}  // namespace

Manifest write_primaries(const Version& version, const PartitionOptions& options, KeyspaceId keyspace,
                         Disk& disk, const QueryContext& context) {
  PrimaryWriter writer(version, options, keyspace, disk);
  for_each_region(version, context, [&](const index::Region& region) { writer.add(region, context); });
  return writer.finish();
}

}  // namespace nearjoin::storage
