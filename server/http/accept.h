#pragma once

#include <string_view>

namespace nearjoin::server {

// Returns the weight, from 0 to 1, that an Accept header gives to a media type by name. Wildcards give none.
double preference(std::string_view accept, std::string_view media_type);

}  // namespace nearjoin::server
