#pragma once

#include <string>
#include <string_view>

namespace nearjoin {

// Appends valid UTF-8 as a JSON string, quotes included.
void append_json_string(std::string_view text, std::string& out);

}  // namespace nearjoin
