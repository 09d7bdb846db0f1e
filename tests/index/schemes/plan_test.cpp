#include "index/schemes/plan.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "index/error.h"
#include "index/schemes/scheme.h"

namespace nearjoin {
namespace {

const Plan kPlan{Algorithm::multi_index, {1, 0, 65535}, {{2, 1.5}}, 9, {4294967295}};

TEST(StoredPlan, IsReadBack) {
  EXPECT_TRUE(nlohmann::json::parse(nlohmann::json(kPlan).dump()).get<Plan>() == kPlan);
  const auto least = nlohmann::json::parse(R"({"algorithm": "naive", "bit_order": [], "pieces": []})");
  EXPECT_TRUE(least.get<Plan>() == Plan{});
}

TEST(StoredPlan, DamageIsAnInternalError) {
  for (const char* damage : {"7", R"({"pieces": null})", R"({"algorithm": "ball3"})",
                             R"({"bit_order": [65536]})", R"({"bit_order": 1})", R"({"longest_short": -1})",
                             R"({"common_tokens": [1e300]})", R"({"pieces": [{"bits": 2}]})"}) {
    nlohmann::json json = kPlan;
    json.merge_patch(nlohmann::json::parse(damage));
    try {
      json.get<Plan>();
      ADD_FAILURE() << damage << " was accepted";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::internal) << damage;
    }
  }
}

TEST(StoredPlan, OneThatDoesNotFitItsSettingsMakesNoScheme) {
  const Settings settings{.threshold = {1}, .bits = 2};
  EXPECT_NO_THROW(make_scheme(settings, {Algorithm::multi_index, {1, 0}, {{1}, {1}}}));
  for (const Plan& plan :
       {Plan{Algorithm::prefix}, Plan{Algorithm::multi_index}, Plan{Algorithm::multi_index, {}, {{3}}},
        Plan{Algorithm::multi_index, {0}, {{2}}}, Plan{Algorithm::multi_index, {0, 2}, {{2}}}}) {
    EXPECT_THROW(make_scheme(settings, plan), Error);
  }
}

}  // namespace
}  // namespace nearjoin
