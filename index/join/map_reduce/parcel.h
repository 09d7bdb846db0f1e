#pragma once

#include "base/coding.h"

namespace nearjoin::index {

// A row as it is shuffled.
struct ShuffledRow {
  std::uint64_t place = 0;  // its line times two, plus one in the second input
  std::string_view id;      // empty if its line stands for it
  std::string_view value;

  static std::uint64_t place_of(std::uint64_t line, bool in_second_input) {
    return line << 1 | (in_second_input ? 1 : 0);
  }
  std::uint64_t line() const { return place >> 1; }
  bool in_second_input() const { return (place & 1) != 0; }

  void append_to(std::string& parcel) const {
    put_number(parcel, place);
    put_bytes(parcel, id);
    put_bytes(parcel, value);
  }
  static ShuffledRow take_from(Decoder& parcel) try {
    return {parcel.number(), parcel.bytes(), parcel.bytes()};
  } catch (const Error&) {
    throw Error(ErrorCode::bad_value, "the parcels are cut short, or are not what the map step wrote");
  }
};

}  // namespace nearjoin::index
