#pragma once

#include "client/cli/local_call.h"
#include "engine/corpus.h"

namespace nearjoin::cli {

// Several files to store. They are checked here, each in its own format, and sent as one body of JSON rows,
// so that a bad row in any of them stores nothing.
class CorpusUpload {
 public:
  CorpusUpload(Remote& remote, std::vector<engine::File> files);

  // Sends them and prints the answer, as Remote::print does.
  void print(const client::ByteSink& watch);

 private:
  void write_rows(const client::ByteSink& sink) const;

  Remote& remote_;
  Arguments arguments_;
  QueryContext context_;
  LocalCall call_;
  engine::Corpus corpus_;
};

}  // namespace nearjoin::cli
