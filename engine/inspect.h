#pragma once

#include "formats/input.h"
#include "formats/write/output_buffer.h"

namespace nearjoin::engine {

// Writes, as a JSON object, how the rows are read, what their columns hold, and settings that would suit
// them. It needs no field to be named. Throws bad_value, as check_input does, if a row cannot be read.
void inspect(const formats::ReadAt& bytes, const formats::InputOptions& options, formats::OutputBuffer& out);

}  // namespace nearjoin::engine
