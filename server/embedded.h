#pragma once

#include <string_view>

// Texts that the build puts into the program.
namespace nearjoin {

std::string_view program_version();
std::string_view openapi_yaml();

}  // namespace nearjoin
