#pragma once

#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <string_view>

// Every key in RocksDB. docs/storage.md describes the values.
namespace nearjoin::storage {

enum class Family : std::uint8_t { catalog, journal, records, lookups, pieces, anchors };
inline constexpr std::array kFamilyNames{"default", "journal", "records", "lookups", "pieces", "anchors"};

// A collection, or one build of its index or of its graph's partitions. Dropping an owner drops a run of keys
// in each family. Owner 0 is the database itself.
using Owner = std::uint64_t;

// A map from 64-bit positions to values. Its top 40 bits are the owner, the next 4 the family, the next one
// says whether it lists the key ranges of another space, and the last 19 number it within its owner.
using Space = std::uint64_t;

constexpr Space space_of(Owner owner, Family family, unsigned number = 0) {
  return owner << 24 | static_cast<Space>(family) << 20 | number;
}
constexpr Owner owner_of(Space space) { return space >> 24; }

inline constexpr Space kListsRanges = Space{1} << 19;

// Lists of ranges lie in the catalog, whatever they describe, so that opening reads little.
constexpr Space ranges_space(Space described) { return described | kListsRanges; }
constexpr Family family_of(Space space) {
  return (space & kListsRanges) != 0 ? Family::catalog : static_cast<Family>(space >> 20 & 0xf);
}

// Each comment names the position.
inline constexpr Space kCollectionsSpace = space_of(0, Family::catalog);  // the owner
inline constexpr Space kUnusedSpace = space_of(0, Family::catalog, 1);    // 0, which is only ever erased
constexpr Space counters_space(Owner owner) {
  return space_of(owner, Family::catalog);
}  // 0; 1 for the bytes to compact
constexpr Space heat_space(Owner owner) { return space_of(owner, Family::catalog, 1); }          // 0
constexpr Space journal_space(Owner owner) { return space_of(owner, Family::journal); }          // the commit
constexpr Space record_pages_space(Owner owner) { return space_of(owner, Family::records, 0); }  // seq / 64
constexpr Space large_bodies_space(Owner owner) { return space_of(owner, Family::records, 1); }  // the seq
constexpr Space removals_space(Owner owner) { return space_of(owner, Family::records, 2); }    // the last seq
constexpr Space manifest_space(Owner owner) { return space_of(owner, Family::catalog); }       // 0
constexpr Space partitions_space(Owner owner) { return space_of(owner, Family::lookups, 0); }  // the number
constexpr Space places_space(Owner owner) { return space_of(owner, Family::lookups, 1); }      // seq / 64
// A table's space is its id, and a position there is a page's first key.

// The space, then the position, both big-endian.
class Key {
 public:
  Key(Space space, std::uint64_t position) {
    boost::endian::store_big_u64(bytes_.data(), space);
    boost::endian::store_big_u64(bytes_.data() + 8, position);
  }

  std::string_view bytes() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

  static Space space_in(const char* key) {
    return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(key));
  }
  static std::uint64_t position_in(const char* key) { return space_in(key + 8); }

 private:
  std::array<unsigned char, 16> bytes_{};
};

}  // namespace nearjoin::storage
