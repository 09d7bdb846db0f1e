#pragma once

#include "formats/row/splitter.h"

// Decides how an input is cut, and makes its splitter.
namespace nearjoin::formats {

bool starts_as_json(const ReadAt& bytes);

// Completes a layout whose fields are named. Throws bad_value if a table lacks them.
void set_format(Layout& layout, const ReadAt& bytes, Format format, const InputOptions& options);

Layout layout_of(const ReadAt& bytes, const InputOptions& options, const ValueFormat& format);

// Completes the framing of bytes that were decoded from this charset.
Framing in_charset(Framing framing, const ReadAt& bytes, const std::string& charset);

// The arguments must outlive the splitter.
std::unique_ptr<Splitter> make_splitter(const ReadAt& bytes, const Layout& layout);
std::unique_ptr<Splitter> split_lines(const ReadAt& bytes, const Layout& layout);

}  // namespace nearjoin::formats
