#pragma once

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "base/coding.h"

// Reads the integers of a stored plan. The JSON library's own conversion would cut any number to fit.
namespace nearjoin::index {

template <typename Whole>
void read_whole(const nlohmann::json& json, Whole& out) {
  if (!json.is_number_integer() || !std::in_range<Whole>(json.get<std::int64_t>())) throw_damaged();
  json.get_to(out);
}

template <typename Whole>
void read_wholes(const nlohmann::json& json, std::vector<Whole>& out) {
  for (const auto& item : json.get_ref<const nlohmann::json::array_t&>())
    read_whole(item, out.emplace_back());
}

}  // namespace nearjoin::index
