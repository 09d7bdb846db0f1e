#pragma once

#include "engine/reading.h"

namespace nearjoin::engine {

// The files of one input, read as one. Each has its own header, format and charset. Of several files only one
// is open at a time, and a row without an id goes by its file and line, as in a.jsonl:7.
class Corpus {
 public:
  struct Part {
    std::string name;
    std::uint64_t rows = 0;
    formats::Framing framing;
    char delimiter = 0;  // of a table that has no header to show it
  };

  // `place` is 0 for a call's first input.
  Corpus(Call& call, std::vector<File> files, formats::InputOptions options, std::size_t place = 0);

  // No convention will be presumed in these columns.
  void doubt(formats::ColumnSet columns) { options_.doubted_columns |= columns; }

  // Fills `input` and `parts`, with all hashes at the width of the widest. The rows stay readable for as long
  // as the call lasts.
  void check(const index::Settings& settings);
  // Does that for each, at one width for all.
  static void check_alike(std::span<Corpus> corpora, const index::Settings& settings);

  bool names_files;  // in ids, as it does by default if there are several
  index::Input input;
  std::vector<Part> parts;  // in the order of their rows

 private:
  // Returns the width of the widest hash, or 0 if no row has a value.
  unsigned check_each(const index::Settings& settings);

  Call& call_;
  std::vector<File> files_;
  formats::InputOptions options_;
  std::string prefix_;        // of its options
  std::optional<Text> only_;  // a single file stays open
  unsigned narrowest_ = 0;
};

}  // namespace nearjoin::engine
