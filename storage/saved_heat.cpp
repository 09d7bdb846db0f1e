#include "storage/saved_heat.h"

#include <bit>

#include "storage/graph/partitions.h"
#include "storage/ranges.h"

namespace nearjoin::storage {

// Not through update(): heat changes no version. If the collection has just been dropped, opening clears the
// row away.
void save_heat(CollectionState& state) {
  const auto version = state.current();
  std::string row;
  for (const RangeStatus& range : list_ranges(*version)) {
    if (range.heat->value() == 0) continue;
    put_number(row, range.space);
    put_number(row, range.start);
    put_number(row, std::bit_cast<std::uint32_t>(range.heat->value()));
  }
  if (row.empty() || state.dropped()) return;
  Batch batch(state.shared.disk);
  batch.put(heat_space(version->owner()), 0, row);
  state.shared.disk.write(batch, Sync::no);
}

void load_heat(const Version& version) {
  const std::string row = version.disk->get(heat_space(version.owner()), 0).value_or("");
  for (Decoder decoder(row); !decoder.done();) {
    const Space space = decoder.number();
    const std::uint64_t start = decoder.number();
    const auto heat = std::bit_cast<float>(static_cast<std::uint32_t>(decoder.number()));
    if (const index::Table* table = version.find_table(space)) {
      table->range_of(start).heat->set(heat);
    } else if (space == record_pages_space(version.owner()) && start < version.records.ranges().size()) {
      version.records.ranges()[start].heat->set(heat);
    } else if (Partitions* partitions = partitions_in(version, space);
               partitions != nullptr && !partitions->is_dynamic(start)) {
      partitions->heat(start).set(heat);
    }
  }
}

}  // namespace nearjoin::storage
