#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// Takes one JSON row apart into its id, value and meta.
class JsonRowParser {
 public:
  explicit JsonRowParser(const Layout& layout);
  ~JsonRowParser();

  // `text` lies in a Window, and its brackets and quotes are closed. Returns false if its syntax is broken;
  // any other fault becomes the row's `problem`.
  bool parse(std::string_view text, RawRow& row);

  // Throws bad_value, listing the fields seen, if there were rows and none had a field that is needed.
  void require_fields() const;

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

// Reads a value under a rule that comes as JSON text: in a parameter, or in a cell of an export.
class ObjectReader {
 public:
  explicit ObjectReader(std::vector<std::string> fields)
      : layout_{.object_fields = std::move(fields), .value_parameter = "rule", .may_omit_fields = true} {}

  // Sets the row's value and meta, which last until the next call, or else its problem.
  void read(std::string_view value, std::string_view meta, RawRow& row);
  void require_fields() const { parser_.require_fields(); }

 private:
  Layout layout_;
  JsonRowParser parser_{layout_};
};

// Whether a text that starts with a bracket or a brace is JSON. Only then `compact` receives it, less its
// whitespace.
bool read_json_container(std::string_view text, std::string& compact);

}  // namespace nearjoin::formats
