#include "index/schemes/plan.h"

#include <nlohmann/json.hpp>

namespace nearjoin {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Piece, bits, entropy)

void to_json(nlohmann::json& json, const Plan& plan) {
  json = {{"algorithm", name_of(plan.algorithm)},
          {"bit_order", plan.bit_order},
          {"pieces", plan.pieces},
          {"longest_short", plan.longest_short},
          {"common_tokens", plan.common_tokens}};
}

void from_json(const nlohmann::json& json, Plan& plan) {
  plan.algorithm = algorithm_named(json.at("algorithm").get<std::string>());
  json.at("bit_order").get_to(plan.bit_order);
  json.at("pieces").get_to(plan.pieces);
  plan.longest_short = json.value("longest_short", plan.longest_short);
  plan.common_tokens = json.value("common_tokens", plan.common_tokens);
}

}  // namespace nearjoin
