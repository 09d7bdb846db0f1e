#pragma once

#include "formats/input.h"
#include "formats/write/output_buffer.h"

namespace nearjoin {

// Writes, as a JSON object, how the rows are read, what their columns hold, and settings that would suit
// them. It needs no field to be named. Throws bad_value, as check_input does, if a row cannot be read.
void inspect(const ReadAt& bytes, const InputOptions& options, OutputBuffer& out);

}  // namespace nearjoin
