#pragma once

#include "client/cli/command.h"

// The options that several subcommands take. Each is named as the API's parameter, if there is one.
namespace nearjoin::cli {

// What settings_from reads, but for `reducers`.
Options settings_options();
// What InputFile reads.
Options row_options();

inline constexpr Option kCsvOption{"csv", "", "Write CSV in place of a JSON object a line"};
inline constexpr Option kReducersOption{"reducers", "N", "How many reducers the naive algorithm has"};
// The program applies it before the subcommand runs.
inline constexpr Option kThreadsOption{"threads", "N", "By default all cores"};

inline constexpr Operand kFileOperand{"FILE", "Lines, a table or JSON, gzipped or not; - is standard input"};

}  // namespace nearjoin::cli
