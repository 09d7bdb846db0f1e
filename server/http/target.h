#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/parameters.h"

// The path and the query of a request. Every function here reports a mistake by throwing bad_request.
namespace nearjoin::server {

// The path's segments, decoded. The first, before the leading slash, is empty.
std::vector<std::string> path_segments(std::string_view target);

// The decoded query parameters.
class Query : public engine::Parameters {
 public:
  // Refuses a parameter that comes twice or is not among those accepted.
  Query(std::string_view target, std::span<const std::string_view> accepted);
};

}  // namespace nearjoin::server
