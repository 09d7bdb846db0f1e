#pragma once

#include <fmt/core.h>

#include "base/usable_memory.h"
#include "client/cli/command.h"
#include "client/cli/input_files.h"
#include "client/cli/remote.h"

namespace nearjoin::cli {

// The words of a command for a shell, with one option set anew. Those that only suit the old output, and
// keys, go.
std::string command_line_with(std::span<const std::string> words, std::string_view option,
                              std::string_view value);

// Gives a verb the files that the operands name, and prints its answer.
class LocalCall : public engine::Call {
 public:
  LocalCall(const Arguments& arguments, Terminal& terminal, const QueryContext& progress)
      : Call(arguments.options, terminal.out(), progress),
        paths_(arguments.operands),
        words_(arguments.words),
        terminal_(terminal) {
    inputs = paths_.size();
  }

  engine::Source open(std::size_t input, const formats::InputOptions& given) override {
    return InputFiles({&paths_.at(input), 1}, given, terminal_).open_only();
  }
  std::vector<engine::File> open_files(std::size_t input, const formats::InputOptions& given) override {
    return InputFiles({&paths_.at(input), 1}, given, terminal_).files;
  }
  engine::Source open_attachment(const std::string& option) override {
    return InputFiles(std::array{options.value(option)}, {}, terminal_).open_only();
  }
  engine::Scratch scratch() override { return temporary_scratch(); }
  std::string settings_of(const std::string& collection) override {
    return fetch_settings(options, collection);
  }
  std::uint64_t memory_for_join(const std::function<std::uint64_t()>& /*wanted*/) override {
    return options.text("memory") ? std::min(options.count("memory"), index::kUnboundedMemory)
                                  : default_memory();
  }
  formats::RowOutput begin_rows() override { return {out, options.is_true("csv")}; }
  void begin_kept_rows(formats::Framing& framing) override {
    if (options.is_true("csv") && !framing.content_type.starts_with("text/csv"))
      refuse(
          "these rows come out as they went in, so --csv is for another --output, such as pairs or groups");
    // A terminal shows UTF-8, and only in that can control characters be told from text.
    if (terminal_.prints_to_screen()) framing.charset.clear();
  }
  void stage(std::string_view stage) override { terminal_.stage(std::string(stage)); }
  void sum_up(std::string_view summary) override { terminal_.finish(summary); }
  void suggest(std::string_view purpose, std::string_view option, std::string_view value) override {
    terminal_.tell(fmt::format("{}: {}", purpose, command_line_with(words_, option, value)));
  }

 protected:
  const std::vector<std::string>& paths_;
  const std::vector<std::string>& words_;
  Terminal& terminal_;
};

}  // namespace nearjoin::cli
