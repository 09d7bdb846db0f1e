#pragma once

#include "client/cli/terminal.h"
#include "engine/call.h"

namespace nearjoin::cli {

// The format as given, or as the name's extension says. If there is none, the text will have to tell.
std::optional<formats::Format> format_of(const std::string& path, const formats::InputOptions& given);

// Opens a file that the user named, or standard input for "-". What can be read only once, such as a pipe, is
// copied to scratch space.
engine::Source open_bytes(const std::string& path);
// Does that as a stage of the work, and tells the format and gzip. InputFiles unpacks all else.
engine::Source open_file(const std::string& path, const formats::InputOptions& given, Terminal& terminal);

// The text of the rule in a file. What starts with a brace is no file's name, but the rule itself.
std::string rule_in(const std::string& path);

// Holds a few bytes in memory, and more in a temporary file.
engine::Scratch temporary_scratch();

}  // namespace nearjoin::cli
