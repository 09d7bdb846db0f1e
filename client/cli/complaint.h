#pragma once

#include <exception>
#include <string_view>

namespace nearjoin::cli {

// Writes to standard error. Parameters are spelled as options, and control characters do not reach the
// terminal.
void complain(std::string_view message);
// Also lists the first few bad rows, if the failure has any.
void complain(const std::exception& failure);

}  // namespace nearjoin::cli
