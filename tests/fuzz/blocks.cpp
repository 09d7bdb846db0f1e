// The decoders of stored bytes, as if damage had got past RocksDB's checksums. The first choice is the
// decoder. What it accepts must be safe to use, and must come back the same once encoded and decoded again.

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/hashing.h"
#include "index/graph/packed_partition.h"
#include "index/metrics/registry.h"
#include "index/schemes/planner.h"
#include "index/tables/block.h"
#include "storage/partitions/manifest.h"
#include "storage/state/commit.h"
#include "tests/fuzz/fuzz.h"

namespace nearjoin::fuzzing {
namespace {

bool decodes(const auto& action) {
  const std::optional<Error> error = refusal_of(action);
  require(!error || error->code() == ErrorCode::internal, "damage is not blamed on the request");
  return !error;
}

std::string encoded(index::Run run) {
  std::string bytes;
  index::encode_run(run, bytes);
  return bytes;
}

void check_block(index::Run run, unsigned key_bits, bool is_sorted) {
  const index::Block block(run, {key_bits, run.width}, 0);
  if (block.empty()) return;
  require(encoded(block.run()) == encoded(run), "a block holds its run");
  for (std::size_t i = 0; i < run.count; ++i) {
    const std::uint64_t key = run.first_word(i) & index::top_mask(key_bits);
    const index::Bucket bucket = block.bucket_at(block.slot_of(key), key, 0);
    const std::size_t begin = (bucket.entries - block.entries()) / run.width;
    require(begin <= run.count && bucket.count <= run.count - begin, "a bucket lies within its block");
    if (!is_sorted) continue;
    require(begin <= i && i < begin + bucket.count, "a key leads to its entries");
    require(run.contains(run.first_word(i), run.ref(i)), "a run contains its entries");
  }
}

index::RunBuffer sorted(index::Run run) {
  index::Entries entries(run.width);
  for (std::size_t i = 0; i < run.count; ++i) {
    if (run.is_tombstone(i)) {
      entries.erase(run.first_word(i), run.ref(i));
    } else {
      entries.put(run.first_word(i), run.ref(i));
    }
  }
  return entries.sorted();
}

void fuzz_run(Choices input) {
  const unsigned key_bits = 64 - input.below(64);
  index::Run run;
  if (!decodes([&] { run = index::decode_run(input.rest()); })) return;
  require(encoded(run) == input.rest(), "a run is encoded as it was");
  const index::Run older = run.slice(0, run.count / 2);
  const index::Run newer = run.slice(run.count / 2, run.count);
  index::RunBuffer merged;
  index::merge_runs(older, newer, index::Tombstones::drop, merged);
  check_block(run, key_bits, /*is_sorted=*/false);

  index::merge_runs(sorted(older).run(), sorted(newer).run(), index::Tombstones::keep, merged);
  require(encoded(merged.run()) == encoded(sorted(run).run()), "merging two halves sorts the whole");
  check_block(merged.run(), key_bits, /*is_sorted=*/true);
}

auto fields_of(const storage::StoredRecord& stored) {
  const index::Record& record = stored.record;
  return std::tuple(stored.seq, stored.value_id, record.id, record.value, record.original, record.meta);
}

void fuzz_record_page(Choices input) {
  constexpr storage::Seq kFirst{1000 * storage::kPageRecords};
  std::array<storage::StoredRecord, storage::kPageRecords> records;
  if (!decodes([&] {
        for (std::size_t i = 0; i < storage::kPageRecords; ++i) {
          const std::string_view cell = storage::cell_of(input.rest(), kFirst + i);
          if (!cell.empty()) records[i] = storage::decode_cell(cell, kFirst + i);
        }
      }))
    return;

  std::string bytes;
  storage::PageWriter writer(bytes);
  std::array<std::string, storage::kPageRecords> bodies;
  for (std::size_t i = 0; i < storage::kPageRecords; ++i) {
    if (records[i].exists()) {
      bodies[i] = writer.write_cell(records[i]);
    } else {
      writer.copy_cell({});
    }
  }
  const std::string_view page = writer.finish();
  for (std::size_t i = 0; i < storage::kPageRecords; ++i) {
    const std::string_view cell = storage::cell_of(page, kFirst + i);
    storage::DecodedRecord again =
        cell.empty() ? storage::DecodedRecord{} : storage::decode_cell(cell, kFirst + i);
    if (!cell.empty() && storage::has_body_apart(cell)) storage::decode_body(bodies[i], again);
    if (again.hash_of_value == hash_bytes(records[i].record.value))
      again.record.value = records[i].record.value;
    require(fields_of(again) == fields_of(records[i]), "a page gives its records back");
  }
}

void fuzz_journal_entry(Choices input) {
  storage::JournalEntry entry;
  if (!decodes([&] { entry = storage::JournalEntry::decode(input.rest()); })) return;
  const std::string bytes = entry.encode();
  const storage::JournalEntry again = storage::JournalEntry::decode(bytes);
  for (unsigned i = 0; i < storage::kSecondaryCount; ++i) {
    const index::RunBuffer& run = entry.secondaries[i];
    require(run.words == again.secondaries[i].words && run.tags == again.secondaries[i].tags,
            "a journal entry gives its runs back");
    check_block(run.run(), 64, /*is_sorted=*/false);
  }
  for (const auto list : {&storage::JournalEntry::erased, &storage::JournalEntry::added}) {
    require((entry.*list).refs == (again.*list).refs && (entry.*list).values == (again.*list).values,
            "a journal entry gives its postings back");
  }
}

void fuzz_plan(Choices input) {
  const auto json = nlohmann::json::parse(input.rest(), nullptr, /*allow_exceptions=*/false);
  for (const index::Metric* metric : index::all_metrics()) {
    const index::Settings settings{.metric = metric};
    nlohmann::json saved;
    if (!decodes([&] { saved = index::plan_to_json(settings, index::plan_from_json(settings, json)); }))
      continue;
    require(index::plan_to_json(settings, index::plan_from_json(settings, saved)) == saved,
            "a plan is read back as it is stored");
    require(!saved.contains("bit_order") || saved.at("bit_order") == json.at("bit_order"),
            "a plan's numbers are not cut to fit");
  }
}

void fuzz_partition(Choices input) {
  index::PackedPartition partition;
  index::Region region;
  std::vector<index::Depth> depths;
  std::vector<index::Colour> colours;
  std::vector<index::Vertex> neighbours;
  bool ascends = true;
  if (!decodes([&] {
        partition = index::PackedPartition(input.rest(), nullptr);
        for (index::PackedPartition::Slot slot = 0; slot < partition.size(); ++slot) {
          const auto found = partition.find(partition.vertex(slot));
          require(!found || partition.vertex(*found) == partition.vertex(slot), "find gives what was sought");
          ascends &= slot == 0 || partition.vertex(slot - 1) < partition.vertex(slot);
          partition.read_neighbours(slot, neighbours);
          if (partition.is_dense(slot)) neighbours.clear();
          region.add(partition.vertex(slot), neighbours, partition.is_dense(slot));
          depths.push_back(partition.depth(slot));
          colours.push_back(partition.colour(slot));
        }
      }) ||
      !ascends)
    return;

  std::vector<std::uint32_t> members(region.size());
  std::iota(members.begin(), members.end(), 0);
  const index::PackedPartition again(index::pack_partition(region, members, depths, colours), nullptr);
  require(again.size() == region.size(), "a partition keeps its size");
  for (const std::uint32_t slot : members) {
    again.read_neighbours(slot, neighbours);
    require(again.find(region.vertex(slot)) == slot && again.is_dense(slot) == region.is_dense(slot) &&
                again.depth(slot) == depths[slot] && again.colour(slot) == colours[slot] &&
                std::ranges::equal(neighbours, region.neighbours(slot)),
            "a partition gives its vertices back");
  }
}

void fuzz_manifest(Choices input) {
  storage::Manifest manifest;
  if (!decodes([&] { manifest = storage::Manifest::decode(input.rest()); })) return;
  const std::string bytes = manifest.encode();
  require(storage::Manifest::decode(bytes).encode() == bytes, "a manifest is read back as it is stored");
  for (const storage::PartitionFacts& facts : manifest.partitions)
    require(facts.set < manifest.options.sets, "a partition belongs to one of the sets");
}

// It gets the right checksum, or the fuzzer would never pass that.
void fuzz_commit(Choices input) {
  std::array<unsigned char, 8> checksum{};
  boost::endian::store_big_u64(checksum.data(), hash_bytes(input.rest()));
  storage::Commit commit;
  // Settings that cannot be read are refused as a request's would be.
  const std::string sent = std::string(input.rest()).append(checksum.begin(), checksum.end());
  if (refusal_of([&] { commit = storage::Commit::decode(sent); })) return;
  const std::string bytes = commit.encode();
  require(storage::Commit::decode(bytes).encode() == bytes, "a commit is read back as it is sent");
}

void fuzz_holdings(Choices input) {
  storage::Holdings holdings;
  if (!decodes([&] { holdings = storage::Holdings::decode(input.rest()); })) return;
  const storage::Holdings again = storage::Holdings::decode(holdings.encode());
  require(again.whole == holdings.whole && again.stale == holdings.stale,
          "holdings are read back as they are stored");
}

}  // namespace

void fuzz(Choices input) {
  static constexpr std::array kDecoders{fuzz_run,       fuzz_record_page, fuzz_journal_entry, fuzz_plan,
                                        fuzz_partition, fuzz_manifest,    fuzz_commit,        fuzz_holdings};
  const auto decoder = input.among(kDecoders);
  decoder(input);
}

}  // namespace nearjoin::fuzzing
