#pragma once

#include <array>

#include "client/cli/command.h"

namespace nearjoin::cli {

Command inspect_command();
Command dedup_command();
Command join_command();
Command plan_command();
Command create_command();
Command drop_command();
Command list_command();
Command add_command();
Command remove_command();
Command search_command();
Command pairs_command();
Command groups_command();
Command follow_command();
Command export_command();
Command backup_command();
Command map_reduce_command();

// In the order of the help.
// clang-format off
inline constexpr std::array kCommands{
    inspect_command,
    dedup_command,
    join_command,
    plan_command,
    create_command,
    drop_command,
    list_command,
    add_command,
    remove_command,
    search_command,
    pairs_command,
    groups_command,
    follow_command,
    export_command,
    backup_command,
    map_reduce_command,
};
// clang-format on

}  // namespace nearjoin::cli
