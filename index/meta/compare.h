#pragma once

#include <compare>
#include <optional>
#include <string>

#include "formats/json/json_view.h"
#include "index/numbers/numeral.h"

namespace nearjoin::index {

// A value from a record's meta or from a filter, ready to be compared.
struct Comparand {
  using Kind = formats::JsonView::Kind;

  explicit Comparand(formats::JsonView value) : kind(value.kind()) {
    std::string buffer;
    text = value.text(buffer);
    if (kind == Kind::number || kind == Kind::string) number = Numeral::read(text);
  }

  Kind kind;
  std::string text;
  std::optional<Numeral> number;  // also of a string that is one
};

// A number compares with a number, and with a string that is one. Otherwise values of one kind compare by
// their text, and those of two kinds are unordered.
inline std::partial_ordering compare(const Comparand& a, const Comparand& b) {
  const bool has_number = a.kind == Comparand::Kind::number || b.kind == Comparand::Kind::number;
  if (has_number && a.number && b.number) return *a.number <=> *b.number;
  if (a.kind != b.kind || (has_number && a.text != b.text)) return std::partial_ordering::unordered;
  return a.text <=> b.text;
}

}  // namespace nearjoin::index
