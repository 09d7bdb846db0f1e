#pragma once

#include <cstdint>

namespace nearjoin::server {

// Bytes of RAM, or the tightest limit of the cgroups that hold this process if that is less.
std::uint64_t usable_memory();

// Lets the process open as many files and connections as the system allows it, and returns how many.
std::uint64_t raise_open_file_limit();

}  // namespace nearjoin::server
