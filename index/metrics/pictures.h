#pragma once

#include <optional>

#include "formats/pictures/picture.h"
#include "index/model/settings.h"

namespace nearjoin::index {

// The hash that a metric takes of a picture; nothing unless it is pdq or phash.
std::optional<formats::PictureHash> picture_hash_of(const Metric& metric);

// What a metric's settings are before any is read. A threshold above zero is the default of its radius.
Settings defaults_of(const Metric& metric);

}  // namespace nearjoin::index
