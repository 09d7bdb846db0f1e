#pragma once

#include <string>
#include <string_view>

namespace nearjoin::cli {

// Keeps the control characters of UTF-8 text from acting on a terminal: each becomes a question mark, but for
// tabs and for line ends, which become LF. The text may come in parts that are cut anywhere.
class Printable {
 public:
  std::string operator()(std::string_view part);

 private:
  unsigned char previous_ = 0;
};

}  // namespace nearjoin::cli
