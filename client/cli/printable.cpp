#include "client/cli/printable.h"

#include <utility>

namespace nearjoin::cli {

std::string Printable::operator()(std::string_view part) {
  std::string shown;
  for (const char c : part) {
    const auto byte = static_cast<unsigned char>(c);
    const unsigned char before = std::exchange(previous_, byte);
    if (c == '\r' || c == '\n') {
      if (c == '\r' || before != '\r') shown += '\n';
    } else if (before == 0xC2 && byte >= 0x80 && byte <= 0x9F) {
      // The first byte of this C1 control is out already, and now begins an inverted question mark.
      shown += '\xBF';
    } else {
      shown += (byte < ' ' && c != '\t') || byte == 0x7F ? '?' : c;
    }
  }
  return shown;
}

}  // namespace nearjoin::cli
