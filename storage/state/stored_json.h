#pragma once

#include <nlohmann/json.hpp>

#include "base/coding.h"

namespace nearjoin::storage {

// Parses JSON that nearjoin wrote itself, so that any fault in it is damage.
inline nlohmann::json stored_json(std::string_view bytes) {
  nlohmann::json json = nlohmann::json::parse(bytes, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw_damaged();
  return json;
}

}  // namespace nearjoin::storage
