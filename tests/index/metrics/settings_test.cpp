#include "index/model/settings.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.h"
#include "index/metrics/registry.h"

namespace nearjoin::index {
namespace {

Settings parsed(const char* text) { return settings_from_json(nlohmann::json::parse(text)); }

TEST(Settings, DefaultsAreWrittenOut) {
  EXPECT_EQ(settings_to_json(parsed(R"({"radius":0})")).dump(),
            R"({"algorithm":"auto","bits":64,"metric":"hamming","radius":0})");
  EXPECT_EQ(settings_to_json(parsed(R"({"metric":"osa","radius":1})")).dump(),
            R"({"algorithm":"auto","ignore":[],"metric":"osa","radius":1,"synonyms":{}})");
  EXPECT_EQ(
      settings_to_json(parsed(R"({"metric":"jaccard","similarity":0.8})")).dump(),
      R"({"algorithm":"auto","ignore":[],"metric":"jaccard","similarity":0.8,"synonyms":{},"tokens":"words"})");
  EXPECT_EQ(settings_to_json(parsed(R"({"metric":"none"})")).dump(),
            R"({"algorithm":"auto","metric":"none"})");
}

TEST(Settings, SurviveJson) {
  const Settings settings{.threshold = {2147483647}, .bits = 4096, .algorithm = "multi_index"};
  EXPECT_EQ(settings_from_json(settings_to_json(settings)), settings);
  for (const char* text :
       {R"({"metric":"simhash","radius":3,"tokens":"chars:1","ignore":["spaces","case"]})",
        R"({"metric":"none"})", R"({"metric":"indel","radius":2,"synonyms":{"St":"Street","Bob":"Robert"}})",
        R"({"metric":"jaccard","similarity":0.30000000000000004,"tokens":"words:5"})",
        R"({"metric":"jaccard","similarity":1,"tokens":"whitespace","ignore":["accents"]})"}) {
    EXPECT_EQ(parsed(settings_to_json(parsed(text)).dump().c_str()), parsed(text)) << text;
  }
}

TEST(Settings, SpellingsOfTheSameAreEqual) {
  const Settings settings = parsed(R"({"metric":"jaccard","similarity":0.5,"ignore":["case","punctuation"],
                                       "synonyms":{"b":"x","a":"y"}})");
  EXPECT_EQ(
      settings.text,
      (TextRules{.ignore_case = true, .ignore_punctuation = true, .synonyms = {{"a", "y"}, {"b", "x"}}}));
  EXPECT_EQ(parsed(R"({"metric":"jaccard","similarity":5e-1,"tokens":"words:1",
                       "ignore":["punctuation","case","case"],"synonyms":{"a":"y","b":"x"}})"),
            settings);
}

TEST(Settings, ARefusalNamesTheSetting) {
  for (const auto& [text, named] : std::vector<std::pair<const char*, const char*>>{
           {"[]", "object"},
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
           {R"({"radius":1,"algorithm":1})", "algorithm"},
           {R"({"radius":1,"algorithm":"prefix"})",
            "auto, naive, ball1, ball2, splitting, anchors, multi_index"},
           {R"({"radius":1,"ignore":["case"]})", "ignore"},
           {R"({"metric":"osa","radius":1,"tokens":"words"})", "only for jaccard, simhash"},
           {R"({"metric":"osa","radius":1,"ignore":"case"})", "ignore"},
           {R"({"metric":"osa","radius":1,"ignore":["digits"]})", "punctuation"},
           {R"({"metric":"osa","radius":1,"synonyms":["a"]})", "synonyms"},
           {R"({"metric":"osa","radius":1,"synonyms":{"a":1}})", "synonyms"},
           {R"({"metric":"simhash","radius":1,"bits":64})", "bits"},
           {R"({"metric":"simhash","radius":1,"tokens":"chars"})", "chars:N"},
           {R"({"metric":"simhash","radius":1,"tokens":"chars:"})", "tokens"},
           {R"({"metric":"simhash","radius":1,"tokens":"words:0"})", "tokens"},
           {R"({"metric":"simhash","radius":1,"tokens":"words:2x"})", "tokens"},
           {R"({"metric":"simhash","radius":1,"tokens":"words:4294967297"})", "tokens"},
           {R"({"metric":"none","radius":1})", "radius"},
           {R"({"metric":"none","similarity":1})", "similarity"},
           {R"({"metric":"none","algorithm":"naive"})", "one of: auto"},
           {R"({"metric":"jaccard"})", "similarity"},
           {R"({"metric":"jaccard","radius":1})", "radius"},
           {R"({"metric":"jaccard","similarity":0})", "similarity"},
           {R"({"metric":"jaccard","similarity":80})", "similarity"},
           {R"({"metric":"jaccard","similarity":"0.8"})", "similarity"}}) {
    const auto parse = [json = text] { parsed(json); };
    EXPECT_THAT(parse, testing::ThrowsMessage<Error>(testing::HasSubstr(named))) << text;
  }
}

constexpr std::uint32_t kLargest = std::numeric_limits<std::uint32_t>::max();

TEST(Similarity, AShortDecimalIsExact) {
  for (std::uint32_t parts = 1; parts <= 10'000; ++parts)
    ASSERT_EQ(threshold_of_similarity(parts / 1e4), (Distance{10'000 - parts, 10'000})) << parts;
}

TEST(Similarity, TheEndsOfTheRangeHold) {
  for (const double tiny : {2e-10, 1.2345678901234567e-10, 1e-300, 5e-324})
    EXPECT_EQ(threshold_of_similarity(tiny), (Distance{kLargest - 1, kLargest})) << tiny;
  EXPECT_TRUE(threshold_of_similarity(std::nextafter(1.0, 0.0)).is_zero());
  for (const double bad : {0.0, -0.5, std::nextafter(1.0, 2.0), std::nan("")})
    EXPECT_THROW(threshold_of_similarity(bad), Error) << bad;
}

// The overlaps that a union of any size allows, just below and from the decimal on, fall on the right sides.
TEST(Similarity, ALongDecimalAdmitsTheSamePairs) {
  constexpr std::uint64_t kScale = 1'000'000'000'000'000;  // a double tells all such decimals apart
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> decimals{kScale / 3, kScale / 3 + 1, kScale / 2 - 1, kScale / 2 + 1, 1'234'567};
  while (decimals.size() < 200) decimals.push_back(1 + random() % kScale);
  for (const std::uint64_t decimal : decimals) {
    const Distance threshold = threshold_of_similarity(static_cast<double>(decimal) / kScale);
    std::vector<std::uint32_t> unions{static_cast<std::uint32_t>(threshold.denominator)};
    for (std::uint32_t i = 1; i < 1000; ++i)
      unions.insert(unions.end(), {i, kLargest - i + 1, static_cast<std::uint32_t>(random() | 1)});
    for (const std::uint32_t size : unions) {
      const auto overlap = static_cast<std::uint32_t>((__uint128_t{decimal} * size + kScale - 1) / kScale);
      ASSERT_TRUE((Distance{size - overlap, size} <= threshold)) << decimal << " " << size;
      ASSERT_TRUE((Distance{size - overlap + 1, size} > threshold)) << decimal << " " << size;
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
