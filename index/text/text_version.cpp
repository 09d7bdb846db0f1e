#include "index/text/text_version.h"

#include <unicode/uversion.h>

#include <array>

namespace nearjoin::index {

std::string icu_version() {
  std::array<std::uint8_t, U_MAX_VERSION_LENGTH> version{};
  std::array<char, U_MAX_VERSION_STRING_LENGTH> text{};
  u_getVersion(version.data());
  u_versionToString(version.data(), text.data());
  return text.data();
}

}  // namespace nearjoin::index
