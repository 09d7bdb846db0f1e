#include <nlohmann/json.hpp>

#include "engine/verbs.h"
#include "index/metrics/common.h"
#include "index/metrics/pictures.h"

namespace nearjoin::engine {

void describe_metrics(Call& call) {
  using Json = nlohmann::ordered_json;
  constexpr std::array kValueKinds{"hash", "text", "text_or_array", "anything", "object"};
  Json metrics = Json::array();
  for (const index::Metric* metric : index::all_metrics()) {
    const bool takes_either = metric->takes("radius") && metric->takes("similarity");
    const bool has_default_radius = !index::defaults_of(*metric).threshold.is_zero();
    Json settings = Json::array();
    for (const index::Setting* setting : metric->settings) {
      const Option& option = *std::ranges::find(settings_options(), setting->name, &Option::name);
      settings.push_back({{"name", option.name},
                          {"type", setting == &index::kRadiusSetting ? "integer" : option.type_name()},
                          {"help", option.help},
                          {"required", !setting->if_absent.empty() && !takes_either && !has_default_radius},
                          {"choices", option.choices}});
    }
    metrics.push_back({{"name", metric->name},
                       {"summary", metric->summary},
                       {"values", kValueKinds.at(static_cast<std::size_t>(metric->values))},
                       {"pictures", index::picture_hash_of(*metric).has_value()},
                       {"settings", settings},
                       {"one_of", takes_either ? Json::array({"radius", "similarity"}) : Json::array()},
                       {"algorithms", index::algorithms_of(*metric)}});
  }
  call.out.append(Json{{"metrics", metrics}}.dump() + '\n');
}

}  // namespace nearjoin::engine
