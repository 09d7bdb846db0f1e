#pragma once

#include <optional>

#include "engine/options.h"
#include "index/model/settings.h"

namespace nearjoin::engine {

// An option that is a number, for a setting to read. An integer keeps the digits that a double would lose.
nlohmann::json number_json_from(const Parameters& given, std::string_view name);

// The threshold that overrides a collection's own, if one is given. It must be of the collection's kind: a
// similarity or a radius. Where nothing matches past the collection's threshold, that one is returned, or
// else the k nearest would be filled up with records that do not match.
std::optional<index::Distance> threshold_from(const Parameters& given, const index::Settings& settings);

}  // namespace nearjoin::engine
