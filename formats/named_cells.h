#pragma once

#include <functional>
#include <memory>

#include "formats/row/splitter.h"

// Reads an input whose fields nobody has named, as rows of named cells.
namespace nearjoin::formats {

// Finds the format and the header from the bytes, where the options do not give them.
Layout guess_layout(const ReadAt& bytes, const InputOptions& options);

// Takes apart rows that are no table's. A nested field is named by its path, a line or a bare JSON value is
// the cell `value`, and an array is one cell of JSON.
class CellWalker {
 public:
  using Visit = std::function<void(const std::string& name, std::string_view cell, bool is_list)>;

  // The layout must outlive the walker.
  explicit CellWalker(const Layout& layout);
  ~CellWalker();

  void walk(const RawRow& row, const Visit& visit);

 private:
  struct Parser;

  const Layout& layout_;
  std::unique_ptr<Parser> parser_;
};

// Such as id, user_id and userId.
bool is_named_like_an_id(std::string_view name);

}  // namespace nearjoin::formats
