#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/output/output_buffer.h"

namespace nearjoin {

// Writes JSON piece by piece, in bounded memory. It places the commas; the caller balances the brackets.
class JsonWriter {
 public:
  explicit JsonWriter(OutputBuffer& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }

  // The name must need no escaping.
  JsonWriter& key(std::string_view name) {
    std::string& out = value();
    out.push_back('"');
    out.append(name).append("\":");
    follows_value_ = false;
    return *this;
  }

  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& text(std::string_view text);
  JsonWriter& number(std::uint64_t number);
  // The shortest digits that read back as the same double.
  JsonWriter& quotient(std::uint32_t numerator, std::uint32_t denominator);
  // Whole if a double holds it exactly, else to four significant digits, and never above 1e308.
  JsonWriter& figure(double non_negative);
  JsonWriter& boolean(bool truth) { return json(truth ? "true" : "false"); }
  JsonWriter& null() { return json("null"); }
  JsonWriter& json(std::string_view valid_json) {
    value().append(valid_json);
    return *this;
  }

  // Starts a value, whose JSON the caller appends to the string.
  std::string& value() {
    std::string& out = out_.tail();
    if (follows_value_) out.push_back(',');
    follows_value_ = true;
    return out;
  }

  // Ends a whole document. Another may follow.
  void end_line() {
    out_.text().push_back('\n');
    follows_value_ = false;
  }

 private:
  JsonWriter& open(char bracket) {
    value().push_back(bracket);
    follows_value_ = false;
    return *this;
  }
  JsonWriter& close(char bracket) {
    out_.text().push_back(bracket);
    follows_value_ = true;
    return *this;
  }

  OutputBuffer& out_;
  bool follows_value_ = false;
};

}  // namespace nearjoin
