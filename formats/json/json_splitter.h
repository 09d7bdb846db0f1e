#pragma once

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// The arguments must outlive the splitter.
std::unique_ptr<Splitter> split_json(const ReadAt& bytes, const Layout& layout);

}  // namespace nearjoin::formats
