#include "index/settings.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "index/error.h"

namespace nearjoin {
namespace {

Settings parsed(const char* text) { return settings_from_json(nlohmann::json::parse(text)); }

TEST(Settings, DefaultsAreWrittenOut) {
  EXPECT_EQ(settings_to_json(parsed(R"({"radius":0})")).dump(),
            R"({"algorithm":"auto","bits":64,"metric":"hamming","radius":0})");
}

TEST(Settings, SurviveJson) {
  const Settings settings{.threshold = {2147483647}, .bits = 4096, .algorithm = Algorithm::multi_index};
  EXPECT_EQ(settings_from_json(settings_to_json(settings)), settings);
}

TEST(Settings, ARefusalNamesTheSetting) {
  for (const auto& [text, named] :
       std::vector<std::pair<const char*, const char*>>{{"[]", "object"},
                                                        {"{}", "radius"},
                                                        {R"({"raduis":1})", "raduis"},
                                                        {R"({"radius":-1})", "radius"},
                                                        {R"({"radius":1.5})", "radius"},
                                                        {R"({"radius":"1"})", "radius"},
                                                        {R"({"radius":true})", "radius"},
                                                        {R"({"radius":2147483648})", "radius"},
                                                        {R"({"radius":18446744073709551615})", "radius"},
                                                        {R"({"radius":1,"bits":0})", "bits"},
                                                        {R"({"radius":1,"bits":4097})", "bits"},
                                                        {R"({"radius":1,"similarity":0.5})", "similarity"},
                                                        {R"({"radius":1,"metric":"cosine"})", "hamming"},
                                                        {R"({"radius":1,"algorithm":"fast"})", "multi_index"},
                                                        {R"({"radius":1,"algorithm":1})", "algorithm"}}) {
    const auto parse = [json = text] { parsed(json); };
    EXPECT_THAT(parse, testing::ThrowsMessage<Error>(testing::HasSubstr(named))) << text;
  }
}

}  // namespace
}  // namespace nearjoin
