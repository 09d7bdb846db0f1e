#pragma once

#include <optional>

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// The arguments must outlive the splitter.
std::unique_ptr<Splitter> split_json(const ReadAt& bytes, const Layout& layout);

// Whether the text is one JSON object with a row under each id, as in {"cat.jpg": "9c1e44d07b3a52f6"}, and
// not itself a row. `hashes` is the values' encoding, if they are hashes.
bool is_keyed_object(const ReadAt& bytes, const Layout& layout, std::optional<Encoding> hashes);

}  // namespace nearjoin::formats
