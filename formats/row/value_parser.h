#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nearjoin::formats {

// A value as it stands in a row.
struct RawValue {
  enum class Kind : std::uint8_t { absent, text, integer, real, other };

  Kind kind = Kind::absent;  // null is absent too
  std::string_view text;     // a string without its escapes; any other kind as JSON
  std::string_view read_as;  // the convention that its row names, such as dmy; for an object, JSON by field
};

// The columns of an input, a bit for each. A plain value has one, and an object's may share their bits.
using ColumnSet = std::uint64_t;
inline constexpr ColumnSet kAllColumns = ~ColumnSet{0};

// What users may write for a value. It decides how lines are cut, and which rows are bad.
enum class ValueKind : std::uint8_t { hash, text, text_or_array, anything, object };

struct ValueFormat {
  ValueKind kind = ValueKind::hash;
  unsigned bits = 64;  // of a hash
  // Those that make up an object. Its raw value is JSON, with a member for each of them that the row has.
  std::vector<std::string> fields;
  bool has_conventions = false;  // so a row may say how its value is read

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

  // Parses the original of a stored value under today's text rules. What the original alone cannot tell is
  // kept from the stored value.
  virtual ParsedValue parse_again(RawValue raw, std::string_view /*stored*/, std::string& problem) {
    return parse(raw, problem);
  }

  // Some spellings, such as 01/02/2024, can be read in two ways, and only the rest of their column tells
  // which. Checking lets them pass, and parsing refuses them, until the parser follows some habits. After all
  // the rows have been checked, habits() gives what they show, in a form of the parser's own. It gives
  // nothing if no row's reading depends on the others.
  virtual std::optional<std::string> habits() const { return std::nullopt; }
  virtual void follow(std::string_view /*habits*/) {}
  // Whether the last value's problem was that nothing told which of its readings is meant.
  virtual bool is_in_doubt() const { return false; }

  // Where nothing tells, a parser may presume the usual convention, and read 1,234 as 1234. The first gives
  // the columns in which a checked value has followed another. In those given to the second, it presumes
  // nothing.
  virtual ColumnSet unusual_columns() const { return 0; }
  virtual void presume_nothing_in(ColumnSet /*columns*/) {}

  // What a row must have under `read_as`, in JSON, for this value to be parsed as `stored` wherever it goes.
  // It is empty if the value can be read in no other way.
  virtual std::string read_as_for(RawValue /*raw*/, std::string_view /*stored*/) { return {}; }
};

// A parser that need not give originals may leave them empty.
using MakeParser = std::function<std::unique_ptr<ValueParser>(bool gives_originals)>;

}  // namespace nearjoin::formats
