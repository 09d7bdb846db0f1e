#pragma once

#include "client/cli/folder_rows.h"

namespace nearjoin::cli {

// Gives the pictures that are not broken, those that are best to keep first: by their pixels, then by the
// size of the file. A border that was set around another of them does not count.
std::vector<const FileRow*> best_first(const std::vector<FileRow>& pictures);

}  // namespace nearjoin::cli
