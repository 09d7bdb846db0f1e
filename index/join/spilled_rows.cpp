#include "index/join/spilled_rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>

#include "base/external_sorter.h"

namespace nearjoin::index {

// Equal values come together when the rows are sorted by a hash of 128 bits. Its seed is drawn anew each
// time, so that no input can be made to collide.
SpilledRows::SpilledRows(const OneShot& join, const formats::RowSet& rows)
    : set_(rows), shares_(join.memory, rows) {
  struct Hashed {
    std::uint64_t high;
    std::uint64_t low;
    Row row;
    auto operator<=>(const Hashed&) const = default;
  };
  std::random_device device;
  const auto seed = std::uniform_int_distribution<std::uint64_t>()(device);
  const auto is_solitary = join.settings.metric->is_solitary;
  ExternalSorter<Hashed> by_value(shares_.index / 2);
  rows.read(shares_.batch_rows, [&](const formats::Rows& batch) {
    join.context.check();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::string_view value = batch.values[i];
      if (value.empty()) continue;
      const XXH128_hash_t hash = XXH3_128bits_withSeed(value.data(), value.size(), seed);
      by_value.add({hash.high64, is_solitary != nullptr && is_solitary(value) ? size() : hash.low64, size()});
      ids_.push_back(batch.ids[i]);
      values_.push_back(value);
    }
  });

  // A link leads from a row back to its first copy, or on to its next.
  struct Link {
    Row from;
    Row to;
    auto operator<=>(const Link&) const = default;
  };
  ExternalSorter<Link> links(shares_.index / 2);
  Hashed first{};
  Row last = kNoRow;
  by_value.drain([&](const Hashed& next) {
    if (last != kNoRow && next.high == first.high && next.low == first.low) {
      links.add({next.row, first.row});
      links.add({last, next.row});
    } else {
      first = next;
      ++distinct_values_;
    }
    last = next.row;
  });
  links.drain([&](const Link& link) {
    Copies copies = copies_[link.from];
    if (link.to < link.from) copies.since_first = link.from - link.to;
    if (link.to > link.from) copies.until_next = link.to - link.from;
    copies_.set(link.from, copies);
  });
}

SpilledRows::Batch SpilledRows::read(Row begin) {
  Batch batch{.end = begin};
  for (const std::string_view value : values_.read(begin, shares_.batch_rows, shares_.batch_bytes)) {
    const Row row = batch.end++;
    if (first_copy(row) != row) continue;
    batch.values.push_back(value);
    batch.rows.push_back(row);
  }
  return batch;
}

}  // namespace nearjoin::index
