#pragma once

#include <span>
#include <string_view>

// Texts that the build puts into the program.
namespace nearjoin::server {

std::string_view program_version();
std::string_view openapi_yaml();

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

// Those of server/console.
std::span<const EmbeddedFile> console_files();

}  // namespace nearjoin::server
