#pragma once

#include "engine/corpus.h"

namespace nearjoin::engine {

// Writes the rows that dedup keeps, as they came: all to the call's output or, with `output_dir`, those of
// each file apart.
class KeptRows {
 public:
  // Throws bad_request if the rows are to make one file, and cannot.
  KeptRows(Call& call, const std::vector<Corpus::Part>& parts);

  // Takes the rows in order, each with the number of its part.
  void add(std::size_t part, std::string_view source);
  void finish();

 private:
  void begin(const formats::Framing& framing, formats::ByteSink sink);
  void end();
  void move_to(std::size_t part);

  Call& call_;
  const std::vector<Corpus::Part>& parts_;
  bool are_apart_;
  std::size_t part_ = 0;
  formats::Framing framing_;
  formats::ByteSink write_;
  bool has_rows_ = false;
  bool ends_line_ = true;
};

}  // namespace nearjoin::engine
