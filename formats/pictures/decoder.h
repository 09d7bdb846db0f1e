#pragma once

#include <cstdint>
#include <string_view>

#include "formats/pictures/grey.h"

namespace nearjoin::formats {

struct Decoded {
  std::uint32_t width = 0;  // of the whole picture, upright
  std::uint32_t height = 0;
  bool has_more = false;  // than this one picture: frames, pages, or a camera's raw data behind a preview
  Grey grey;
};

// Gives the picture upright and on white, shrunk to fit in a square of this side. Throws as read_picture
// does.
Decoded decode_picture(std::string_view bytes, unsigned side);

}  // namespace nearjoin::formats
