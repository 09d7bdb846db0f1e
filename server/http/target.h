#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/options.h"

// The path and the query of a request. Every function here reports a mistake by throwing bad_request.
namespace nearjoin::server {

// The path's segments, decoded. The first, before the leading slash, is empty.
std::vector<std::string> path_segments(std::string_view target);

// The query's parameters, decoded. Refuses one that is not among those accepted.
engine::Parameters::Given query_parameters(std::string_view target, const engine::Options& accepted);

}  // namespace nearjoin::server
