#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

// The core names the cause of a failure, and each front end words the remedy in its own terms. So a message
// is a draft, with two kinds of blank in it:
//
// - An option, written ⟦header⟧ or ⟦header=none⟧. It becomes a parameter, a flag or a field on a page.
// - A step that depends on the way in, which remedy() gives.
namespace nearjoin::inline base {

enum class Remedy : std::uint8_t {
  keep_newlines,
  send_bytes_unchanged,
  unpack_gzip,
  compress_with_gzip,
  allow_larger_input,
  allow_more_memory,
  create_collection,
  reindex,
};

// The blank that stands for the step.
std::string remedy(Remedy step);

// Users' text for a draft, in which it cannot be taken for a blank.
std::string verbatim(std::string_view text);

// A front end's terms. Where a function is not set, or returns the empty string, the core's own words stand.
struct Wording {
  std::function<std::string(std::string_view name, std::string_view value)> option;  // the value may be empty
  std::function<std::string(Remedy)> step;
};

// Fills a draft's blanks.
std::string worded(std::string_view draft, const Wording& wording = {});

}  // namespace nearjoin::inline base
