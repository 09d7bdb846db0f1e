#include "index/schemes/plan.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "index/coding.h"

namespace nearjoin {
namespace {

// The library's own conversion would cut any number to fit.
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

Plan read_plan(const nlohmann::json& json) {
  Plan plan{.algorithm = algorithm_named(json.at("algorithm").get<std::string>())};
  read_wholes(json.at("bit_order"), plan.bit_order);
  for (const auto& piece : json.at("pieces").get_ref<const nlohmann::json::array_t&>()) {
    plan.pieces.push_back({.entropy = piece.at("entropy")});
    read_whole(piece.at("bits"), plan.pieces.back().bits);
  }
  if (json.contains("longest_short")) read_whole(json.at("longest_short"), plan.longest_short);
  if (json.contains("common_tokens")) read_wholes(json.at("common_tokens"), plan.common_tokens);
  return plan;
}

}  // namespace

void to_json(nlohmann::json& json, const Piece& piece) {
  json = {{"bits", piece.bits}, {"entropy", piece.entropy}};
}

void to_json(nlohmann::json& json, const Plan& plan) {
  json = {{"algorithm", name_of(plan.algorithm)},
          {"bit_order", plan.bit_order},
          {"pieces", plan.pieces},
          {"longest_short", plan.longest_short},
          {"common_tokens", plan.common_tokens}};
}

void from_json(const nlohmann::json& json, Plan& plan) {
  try {
    plan = read_plan(json);
  } catch (const nlohmann::json::exception&) {
    throw_damaged();
  } catch (const Error&) {
    throw_damaged();
  }
}

}  // namespace nearjoin
