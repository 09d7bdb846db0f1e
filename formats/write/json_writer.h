#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include "formats/write/output_buffer.h"

namespace nearjoin::formats {

// Writes JSON piece by piece, in bounded memory. It places the commas; the caller balances the brackets.
class JsonWriter {
 public:
  explicit JsonWriter(OutputBuffer& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }

  // The name must need no escaping.
  [[gnu::always_inline]] JsonWriter& key(std::string_view name) {
    char* at = start(name.size() + 3);
    *at++ = '"';
    at = std::ranges::copy(name, at).out;
    *at++ = '"';
    *at++ = ':';
    return finish(at, false);
  }

  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& text(std::string_view text);
  JsonWriter& number(std::uint64_t number) {
    constexpr std::size_t kDigits = 20;
    char* at = start(kDigits);
    return finish(std::to_chars(at, at + kDigits, number).ptr, true);
  }
  // The shortest digits that read back as the same double.
  JsonWriter& quotient(std::uint64_t numerator, std::uint64_t denominator);
  // Whole if a double holds it exactly, else to four significant digits, and never above 1e308.
  JsonWriter& figure(double non_negative);
  JsonWriter& boolean(bool truth) { return json(truth ? "true" : "false"); }
  JsonWriter& null() { return json("null"); }
  JsonWriter& json(std::string_view valid_json) {
    return finish(std::ranges::copy(valid_json, start(valid_json.size())).out, true);
  }

  // Ends a whole document. Another may follow.
  void end_line() {
    out_.push_back('\n');
    follows_value_ = false;
  }

 private:
  JsonWriter& escaped_text(std::string_view text);

  // Where up to so many bytes go, after the comma if one is due.
  char* start(std::size_t bytes) {
    const bool comma = follows_value_;
    char* at = out_.room(bytes + 1);
    *at = ',';
    return comma ? at + 1 : at;
  }
  JsonWriter& finish(char* end, bool is_value) {
    out_.written(end);
    follows_value_ = is_value;
    return *this;
  }
  JsonWriter& open(char bracket) {
    char* at = start(1);
    *at = bracket;
    return finish(at + 1, false);
  }
  JsonWriter& close(char bracket) {
    out_.push_back(bracket);
    follows_value_ = true;
    return *this;
  }

  OutputBuffer& out_;
  bool follows_value_ = false;
};

}  // namespace nearjoin::formats
