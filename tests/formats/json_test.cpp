#include <nlohmann/json.hpp>
#include <random>

#include "index/model/values.h"
#include "tests/formats/reading.h"

namespace nearjoin::formats::reading {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(JsonRows, ARowALineIsNumberedByItsLine) {
  EXPECT_THAT(
      shown(check("\xEF\xBB\xBF\n{\"id\":\"a\",\"value\":1}\r\n\r\n{\"value\":\"02\"} \r{\"value\":3}")),
      ElementsAre("2|a|01|", "4||02|", "5||03|"));
}

TEST(JsonRows, AnyOtherLayoutIsNumberedByPosition) {
  for (const char* text :
       {R"({"value":1}{"value":2} {"value":3})", "\n\n{\"value\":1}\n\n{\"value\":2}{\"value\":3}",
        "{\n \"value\": 1\n}\n{\n \"value\": 2\n}\n{\"value\":3}", "[\n1,\n\n\"02\",{\"value\":3}]"}) {
    EXPECT_THAT(shown(check(text)), ElementsAre("1||01|", "2||02|", "3||03|")) << text;
  }
}

TEST(JsonRows, BareValuesALineNeedTheFormat) {
  EXPECT_THAT(shown(check("\"0a\"\nnull\n10", {.format = Format::ndjson})),
              ElementsAre("1||0a|", "2||null|", "3||0a|"));
}

TEST(JsonRows, IdsAreStringsOrIntegers) {
  EXPECT_THAT(
      shown(check(R"([{"id":-123456789012345678901234567890,"value":1},{"i\u0064":"\u00e9}\"\\","value":1},
                              {"id":null,"value":1}])")),
      ElementsAre("1|-123456789012345678901234567890|01|", "2|é}\"\\|01|", "3||01|"));
  for (const std::string id : {"1.5", "true", "[1]", "{}", "1,\"id\":2"}) {
    EXPECT_THAT(refusal("{\"value\":1,\"id\":" + id + "}"), AllOf(HasSubstr("line 1"), HasSubstr("id")));
  }
}

TEST(JsonRows, OtherFieldsMergeIntoMetaWhichWins) {
  EXPECT_THAT(
      shown(check(
          R"({"a":1, "value":1, "meta": {"\u0061" : [1.10, 1e999, {} ,[]], "s":" \n"}, "b" :99999999999999999999999}
                             {"value":1,"meta":{}}
                             {"value":1,"meta":null})")),
      ElementsAre(R"(1||01|{"\u0061":[1.10,1e999,{},[]],"s":" \n","b":99999999999999999999999})", "2||01|{}",
                  "3||01|"));
  EXPECT_THAT(refusal(R"({"value":1,"meta":[]})"), HasSubstr("meta must be"));
}

TEST(JsonRows, NestingIsLimited) {
  const auto nested = [](std::size_t depth) {
    return R"({"value":1,"meta":{"a":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}}";
  };
  EXPECT_EQ(check(nested(64)).rows.count, 1);
  EXPECT_THAT(refusal(nested(65)), HasSubstr("64"));
  EXPECT_THAT(refusal(nested(100'000)), HasSubstr("64"));
  EXPECT_THAT(refusal(std::string(100'000, '[') + std::string(100'000, ']')), HasSubstr("deep"));
  EXPECT_THAT(refusal(std::string(100'000, '[')), HasSubstr("not closed"));
}

TEST(JsonRows, EmptyValuesAreKept) {
  const index::Input input = check(R"([{"value":null},{"value":" "},{"id":"a"},"",null])");
  EXPECT_THAT(shown(input), ElementsAre("1||null|", "2||null|", "3|a|null|", "4||null|", "5||null|"));
  EXPECT_TRUE(input.rows.sample.empty());
}

TEST(JsonRows, FieldsCanBeNamed) {
  const std::string text = R"({"file":"a","phash":"01","id":7})";
  EXPECT_THAT(shown(check(text, {.id_field = "file", .value_field = "phash"})),
              ElementsAre(R"(1|a|01|{"id":7})"));
  EXPECT_THAT(refusal(text, {.skip_errors = true}),
              AllOf(HasSubstr("value_field"), HasSubstr(R"("file", "phash")")));
  EXPECT_THAT(refusal(text, {.id_field = "name", .value_field = "phash"}), HasSubstr("id_field"));
  EXPECT_THAT(refusal("01\n", {.value_field = "phash"}), HasSubstr("value_field"));
}

TEST(JsonRows, ABrokenLineLosesOnlyItself) {
  for (const std::string broken :
       {"{", R"({"value":)", R"({"value":"0)", R"({"value":1,"a":[)", R"({"value":1,)", R"({"value":1}})",
        R"({"value":1},)", R"({"value":01})", R"({"value":1,"a":tru})", R"({"value":1,"a":[1,]})", "nonsense",
        "12", "]", R"({"value":1,"a":"\x"})", R"({"value":1,"a":"\ud800"})", "{\"value\":1,\"a\":\"\xFF\"}",
        R"({"a":"\)"}) {
    const index::Input input =
        check("{\"value\":1}\n" + broken + "\n{\"value\":3}\n{\"value\":4}\n", {.skip_errors = true});
    EXPECT_THAT(shown(input), ElementsAre("1||01|", "3||03|", "4||04|")) << broken;
    ASSERT_EQ(input.failed, 1) << broken;
    EXPECT_EQ(input.errors[0].line, 2);
  }
}

TEST(JsonRows, WhatCannotBeResynchronisedIsRefusedWhole) {
  for (const char* text :
       {R"([{"value":1},{"value":},{"value":3}])", "[1,2", "[1,2,]", "[1 2]", "[,1]", "[1] 2",
        R"({"value":"1}{"value":2}{"value":3})", "{\n\"value\": x,\n\"a\":\n{\"value\":2}\n}"}) {
    EXPECT_THAT(refusal(text, {.skip_errors = true}), HasSubstr("cannot be told apart")) << text;
  }
  EXPECT_THAT(shown(check(R"([1,"xyz",3])", {.skip_errors = true})), ElementsAre("1||01|", "3||03|"));
}

TEST(JsonRows, ARowMayHaveSixteenMebibytes) {
  const auto row = [](std::size_t size) {
    return R"({"value":1,"a":")" + std::string(size - 18, 'x') + "\"}\n";
  };
  EXPECT_EQ(check(row(16 << 20)).rows.count, 1);
  const index::Input input = check(row((16 << 20) + 1) + row(20), {.skip_errors = true});
  EXPECT_THAT(shown(input), ElementsAre(R"(2||01|{"a":"xx"})"));
  EXPECT_THAT(input.errors.at(0).message, HasSubstr("16 MiB"));
}

TEST(JsonRows, DamagedRowsAreTakenExactlyWhenAnotherParserTakesThem) {
  const std::string clean =
      R"({"value":null,"meta":{"a":[1,-2.5,true,{"b":"x\ny"}],"c":{}},"d":[[],"e",null]})";
  const std::string_view alphabet = "{}[]\",:\\ 01.-tx";
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string row = clean;
    for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
      row.replace(22 + random() % (row.size() - 22), random() % 2, random() % 2,
                  alphabet[random() % alphabet.size()]);
    }
    std::vector<std::string> rows;
    refusal_of([&] { rows = shown(check(row + "\n{\"value\":2}\n{\"value\":3}", {.skip_errors = true})); });
    if (rows.empty()) {
      ASSERT_FALSE(nlohmann::json::accept(row)) << row;
    } else if (rows.size() == 2) {
      ASSERT_FALSE(nlohmann::json::accept(row)) << row;
      ASSERT_THAT(rows, ElementsAre("2||02|", "3||03|")) << row;
    } else if (row.find("}{") == std::string::npos && row.find("} {") == std::string::npos) {
      ASSERT_TRUE(nlohmann::json::accept(row)) << row;
      ASSERT_TRUE(nlohmann::json::accept(rows[0].substr(rows[0].find('{')))) << row;
    }
  }
}

}  // namespace
}  // namespace nearjoin::formats::reading
