#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace nearjoin::formats {

// A value as it stands in a row.
struct RawValue {
  enum class Kind : std::uint8_t { absent, text, integer, real, other };

  Kind kind = Kind::absent;  // null is absent too
  std::string_view text;     // a string without its escapes; any other kind as JSON
};

// What users may write for a value. It decides how lines are cut, and which rows are bad.
enum class ValueKind : std::uint8_t { hash, text, text_or_array, anything };

struct ValueFormat {
  ValueKind kind = ValueKind::hash;
  unsigned bits = 64;  // of a hash

  bool is_hash() const { return kind == ValueKind::hash; }
  bool takes_arrays() const { return kind == ValueKind::text_or_array || kind == ValueKind::anything; }
};

struct ParsedValue {
  std::string_view value;     // the bytes to compare; empty if it matches nothing
  std::string_view original;  // as sent, in JSON; empty if it was absent, or is the very string in `value`
};

// Turns values, in valid UTF-8, into the bytes that their metric compares. For one thread at a time.
class ValueParser {
 public:
  virtual ~ValueParser() = default;

  // A bad value sets `problem`. The views last until the next call, and no longer than the raw value.
  virtual ParsedValue parse(RawValue raw, std::string& problem) = 0;

  // Sets the same problems, with less work if it can, and returns about how many bytes the value will take.
  virtual std::size_t check(RawValue raw, std::string& problem) { return parse(raw, problem).value.size(); }
};

// A parser that need not give originals may leave them empty.
using MakeParser = std::function<std::unique_ptr<ValueParser>(bool gives_originals)>;

}  // namespace nearjoin::formats
