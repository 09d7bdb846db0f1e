#pragma once

#include <nlohmann/json.hpp>

#include "base/names.h"
#include "index/model/settings.h"
#include "index/numbers/convention_parser.h"

namespace nearjoin::index {

// The setting that chooses among some conventions. Its field is an enum: unknown, and then one for each.
template <const Conventions& kConventions, auto kField>
constexpr Setting convention_setting() {
  return {kConventions.setting,
          [](const nlohmann::json& value, Settings& settings) {
            if (!value.is_string()) refuse(fmt::format("⟦{}⟧ must be a string", kConventions.setting));
            const auto place = choice_named<unsigned>(fmt::format("⟦{}⟧", kConventions.setting),
                                                      kConventions.names, value.get<std::string>());
            settings.*kField = static_cast<std::remove_reference_t<decltype(settings.*kField)>>(place + 1);
          },
          [](const Settings& settings) {
            const auto chosen = static_cast<unsigned>(settings.*kField);
            return chosen == 0 ? nlohmann::json() : nlohmann::json(kConventions.names[chosen - 1]);
          }};
}

}  // namespace nearjoin::index
