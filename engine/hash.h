#pragma once

#include "engine/call.h"
#include "formats/pictures/picture.h"

namespace nearjoin::engine {

// Decodes an input that is one picture, within the memory that the call may have.
formats::Picture picture_in(const Source& source, formats::PictureHash kind);

// The verb that gives one picture's hash and size, or its thumbnail.
void hash_picture(Call& call);

}  // namespace nearjoin::engine
