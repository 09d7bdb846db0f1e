#pragma once

#include <optional>
#include <string>

#include "nearjoin/rows.h"

namespace nearjoin::client {

// What a file's extension says, before any .gz, for a reader that does or does not name a field.
std::optional<Format> format_of(std::string path, bool names_a_field);

}  // namespace nearjoin::client
