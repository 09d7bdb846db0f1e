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

// Whether a text that starts with a bracket or a brace is JSON. Only then `compact` receives it, less its
// whitespace.
bool read_json_container(std::string_view text, std::string& compact);

}  // namespace nearjoin::formats
