#pragma once

#include "engine/verbs.h"

// A subcommand is described as data, which main.cpp turns into a parser and its help. Most take their summary
// and their options from one of the engine's verbs.
namespace nearjoin::cli {

using engine::Option;
using engine::Options;

struct Operand {
  enum class Count : std::uint8_t { one, optional, any };

  std::string_view name;
  std::string_view help;
  Count count = Count::one;
};

struct Arguments {
  std::vector<std::string> operands;
  engine::Parameters options;
  std::vector<std::string> words;  // all that were typed after the program's name
  const Options* declared = nullptr;

  // The same, with one option set anew.
  Arguments with(const std::string& name, const std::string& value) const {
    engine::Parameters::Given given{{name, value}};
    for (const Option& option : *declared) {
      if (const auto text = options.text(option.name); text && option.name != name)
        given.emplace_back(option.name, *text);
    }
    return {operands, {*declared, given}, words, declared};
  }
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string_view> examples;
  std::vector<Operand> operands;
  Options options;
  // Throwing bad_request ends the program with status 2, for wrong usage; throwing anything else, with 1.
  std::function<void(const Arguments&)> run;
  std::vector<Command> subcommands;  // in place of operands, options and `run`
};

inline constexpr Operand kFileOperand{"FILE", "Lines, a table or JSON, packed or not; - is standard input"};
inline constexpr Operand kFileOrFolderOperand{
    "FILE", "Lines, a table or JSON, packed or not, or a folder of pictures or texts; - is standard input"};
inline constexpr Operand kMoreFilesOperand{"MORE", "Further files of the same input", Operand::Count::any};
inline Option csv_option() {
  return {"csv", Option::Type::flag, "Write CSV in place of a JSON object a line"};
}

// Those that work on files, those that need a server, those for folders alone, and the steps for an engine
// such as Spark.
std::vector<Command> local_commands();
std::vector<Command> remote_commands();
std::vector<Command> folder_commands();
Command map_reduce_command();

}  // namespace nearjoin::cli
