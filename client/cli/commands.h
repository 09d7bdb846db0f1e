#pragma once

#include <array>

#include "client/cli/command.h"

namespace nearjoin::cli {

Command dedup_command();
Command join_command();
Command plan_command();
Command map_reduce_command();

// In the order of the help.
inline constexpr std::array kCommands{
    dedup_command,
    join_command,
    plan_command,
    map_reduce_command,
};

}  // namespace nearjoin::cli
