#pragma once

#include <span>

#include "client/cli/walk.h"

// Moves dropped files into a folder, the bin, and back. A journal in the bin says where each came from, and
// is on disk before any file moves. So at every moment each file is whole in one place or in both.
namespace nearjoin::cli {

struct Move {
  const File* file;
  const File* partner;  // which is kept in its place; null if that is a row and no file
};

// Of the files that did not move, those that failed to. Each was named on standard error.
struct Moved {
  std::uint64_t count = 0;
  std::uint64_t failed = 0;
};

// Throws bad_request if the bin is the folder, or holds it.
void check_bin(const std::string& bin, const std::string& root);

// A file stays if it or its partner has changed since it was read, or if a link leads to it.
Moved move_to(const std::string& bin, std::span<const Move> moves, Terminal& terminal);

// A file stays in the bin if another has taken its place.
Moved restore(const std::string& bin, Terminal& terminal);

}  // namespace nearjoin::cli
