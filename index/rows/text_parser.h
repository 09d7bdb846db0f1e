#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "index/rows/splitter.h"
#include "index/settings.h"

namespace nearjoin {

// Reads the values of any metric but hamming, from valid UTF-8. Cheap to make; for one thread at a time.
class TextParser {
 public:
  // The views last until the next call, and no longer than the raw value.
  struct Parsed {
    std::string_view value;     // as index/strings.h says
    std::string_view original;  // as sent, in JSON; empty if absent, or the very string that edits count on
  };

  // Without `gives_originals`, an original may be left empty.
  explicit TextParser(const Settings& settings, bool gives_originals = true);
  ~TextParser();

  // A bad value sets `problem`.
  Parsed parse(RawValue raw, std::string& problem);

  // Sets the same problems with less work, and returns about how many bytes the value will take.
  std::size_t check(RawValue raw, std::string& problem);

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace nearjoin
