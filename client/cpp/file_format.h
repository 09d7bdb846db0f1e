#pragma once

#include <optional>
#include <string>

#include "nearjoin/rows.h"

namespace nearjoin::client {

// Returns the format that a file's extension stands for, ignoring that of a compression. A .txt file holds
// lines, unless the caller names a field in it.
std::optional<Format> format_of(std::string path, bool names_a_field);

}  // namespace nearjoin::client
