#pragma once

#include "client/cli/local_call.h"
#include "client/cli/output_files.h"

namespace nearjoin::cli {

// A call of dedup, whose operands are all one input. It has the options --against and --output-dir.
class CorpusCall : public LocalCall {
 public:
  CorpusCall(const Arguments& arguments, Terminal& terminal, const QueryContext& progress);

  std::vector<engine::File> open_files(std::size_t input, const formats::InputOptions& given) override;
  std::vector<engine::File> open_against(const formats::InputOptions& given) override {
    return InputFiles(against_, given, terminal_).files;
  }
  formats::ByteSink begin_kept_file(std::size_t /*file*/) override { return outputs_->begin_file(); }
  void end_kept_file() override { outputs_->end_file(); }

 private:
  std::vector<std::string> own_;
  std::vector<std::string> against_;
  std::unique_ptr<OutputFiles> outputs_;
};

}  // namespace nearjoin::cli
