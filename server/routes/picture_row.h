#pragma once

#include "engine/call.h"

namespace nearjoin::server {

// Gives a body that is a picture as one row for a collection, named by the option `id`, and any other body as
// it is. The body is a picture if its type says so or, where the metric takes pictures, its first bytes do.
engine::Source as_rows(engine::Source body, std::string_view content_type, const index::Metric& metric,
                       const engine::Parameters& options);

}  // namespace nearjoin::server
