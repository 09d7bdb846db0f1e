#pragma once

#include <cstdint>

namespace nearjoin::server {

// Lets the process open as many files and connections as the system allows it, and returns how many.
std::uint64_t raise_open_file_limit();

}  // namespace nearjoin::server
