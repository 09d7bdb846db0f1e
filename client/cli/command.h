#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/parameters.h"

// A subcommand is described as data, which main.cpp turns into a parser and its help.
namespace nearjoin::cli {

// Written --value-field if its name is value_field.
struct Option {
  std::string_view name;
  std::string_view value;  // what the help calls it; empty for a flag, whose value is "true"
  std::string_view help;
  std::string_view variable;  // of the environment, which stands in for the option
};

using Options = std::vector<Option>;

inline Options operator+(Options left, const Options& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

struct Operand {
  enum class Count : std::uint8_t { one, optional, any };

  std::string_view name;
  std::string_view help;
  Count count = Count::one;
};

struct Arguments {
  std::vector<std::string> operands;
  engine::Parameters options;  // those that were given
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;  // whole lines
  std::vector<Operand> operands;
  Options options;
  // Throwing bad_request ends the program with status 2, for wrong usage; throwing anything else, with 1.
  std::function<void(const Arguments&)> run;
  std::vector<Command> subcommands;  // in place of operands, options and `run`
};

[[noreturn]] inline void refuse_usage(const std::string& message) {
  throw Error(ErrorCode::bad_request, message);
}

}  // namespace nearjoin::cli
