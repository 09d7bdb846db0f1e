#pragma once

#include "client/cli/local_call.h"
#include "client/cli/output_files.h"

namespace nearjoin::cli {

// The paths of dedup's input, and those of --against.
struct Sides {
  std::vector<std::string> own;
  std::vector<std::string> against;
};

Sides sides_of(const Arguments& arguments);

// A call of dedup, whose operands are all one input. It has the options --against and --output-dir.
class CorpusCall : public LocalCall {
 public:
  CorpusCall(const Arguments& arguments, Terminal& terminal, const QueryContext& progress);

  std::vector<engine::File> open_files(std::size_t input, const formats::InputOptions& given) override;
  std::vector<engine::File> open_against(const formats::InputOptions& given) override {
    return InputFiles(sides_.against, given, terminal_).files;
  }
  formats::ByteSink begin_kept_file(std::size_t /*file*/) override { return outputs_->begin_file(); }
  void end_kept_file() override { outputs_->end_file(); }

 private:
  Sides sides_;
  std::unique_ptr<OutputFiles> outputs_;
};

}  // namespace nearjoin::cli
