#include "storage/partitions/manifest.h"

namespace nearjoin::storage {
namespace {

constexpr std::array kFields{&PartitionFacts::set, &PartitionFacts::records, &PartitionFacts::bytes,
                             &PartitionFacts::cut_edges, &PartitionFacts::first_colour};

}  // namespace

std::string Manifest::encode() const {
  std::string out;
  for (const auto number : std::array<std::uint64_t, 4>{options.sets, options.partitions, commits, end})
    put_number(out, number);
  for (const PartitionFacts& facts : partitions) {
    for (const auto field : kFields) put_number(out, facts.*field);
    for (const std::uint32_t count : facts.best_depths.vertices) put_number(out, count);
  }
  return out;
}

Manifest Manifest::decode(std::string_view bytes) {
  Decoder decoder(bytes);
  Manifest manifest{
      {decoder.number(), decoder.number()}, CommitNumber(decoder.number()), Seq(decoder.number())};
  if (manifest.options.sets == 0 || manifest.options.sets > index::kMaxPartitionSets) throw_damaged();
  while (!decoder.done()) {
    PartitionFacts& facts = manifest.partitions.emplace_back();
    for (const auto field : kFields) facts.*field = decoder.number();
    if (facts.set >= manifest.options.sets) throw_damaged();
    for (std::uint32_t& count : facts.best_depths.vertices) count = decoder.number();
  }
  return manifest;
}

}  // namespace nearjoin::storage
