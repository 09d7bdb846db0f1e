// Under a rule, a row's value is an object of some of its fields.

#include "tests/formats/reading.h"

namespace nearjoin::formats::reading {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class AsItIs final : public ValueParser {
 public:
  ParsedValue parse(RawValue raw, std::string& /*problem*/) override { return {raw.text}; }
};

// Each row as "id|value|meta".
std::vector<std::string> objects(const std::string& text, const std::vector<std::string>& fields,
                                 const InputOptions& options = {}) {
  const MakeParser parser = [](bool) { return std::make_unique<AsItIs>(); };
  std::vector<std::string> out;
  check_rows(bytes_of(text), {.kind = ValueKind::object, .fields = fields}, parser, options)
      .rows.read(100, [&](const Rows& rows) {
        for (std::size_t i = 0; i < rows.size(); ++i)
          out.push_back(std::string(rows.ids[i]) + '|' + std::string(rows.values[i]) + '|' +
                        std::string(rows.metas[i]));
      });
  return out;
}

TEST(Objects, ATableGivesItsColumnsUnderTheRulesNames) {
  EXPECT_THAT(objects("Title\n\nid;B;value;a\n1;\"x\"\"y\";9;N/A\n2;z\n", {"a", "b"}),
              ElementsAre(R"(1|{"a":"","b":"x\"y"}|{"value":"9"})", R"(2|{"a":"","b":"z"}|{"value":""})"));
  EXPECT_THAT(objects("a,b\nnil,NA\n", {"a", "b"}, {.missing = {{"nil"}}}),
              ElementsAre(R"(|{"a":"","b":"NA"}|)"));
}

TEST(Objects, JsonKeepsKindsAndFollowsPaths) {
  EXPECT_THAT(
      objects(R"([{"id":1,"value":5,"doc":{"n":1.50,"k":2},"tags":["x", 1]}, {"tags":null}])",
              {"tags", "doc.n"}),
      ElementsAre(R"(1|{"tags":["x",1],"doc.n":1.50}|{"value":5,"doc":{"k":2}})", R"(|{"tags":null}|)"));
  EXPECT_THAT(objects(R"({"a":1,"value":{"a":2}})", {"a"}), ElementsAre(R"(|{"a":1}|{"value":{"a":2}})"));
  EXPECT_THAT(objects(R"({"p":{"a":1},"q":{"a":2}})", {"a"}, {.one_shot = true}),
              ElementsAre(R"(p|{"a":1}|)", R"(q|{"a":2}|)"));
}

TEST(Objects, WhatAWrapperHasBesidesIsMeta) {
  EXPECT_THAT(objects(R"({"value":{"z":0,"doc":{"a":1}},"id":"r","meta":{"m":2}})", {"doc.a"}),
              ElementsAre(R"(r|{"doc.a":1}|{"m":2,"z":0})"));
}

TEST(Objects, AnExportComesBackWhateverTheFieldsAreCalled) {
  for (const std::string name : {"a", "id", "value", "meta", "value.x", "expires_at"}) {
    const std::string wanted = R"(r|{")" + name + R"(":"v"}|{"m":1})";
    EXPECT_THAT(objects(R"({"id":"r","value":{")" + name + R"(":"v"},"meta":{"m":1}})", {name, "absent"}),
                ElementsAre(wanted));
    EXPECT_THAT(
        objects("id,value,meta\nr,\"{\"\"" + name + R"("":""v""}","{""m"":1}")" + "\n", {name, "absent"}),
        ElementsAre(wanted));
  }
}

TEST(Objects, AFieldThatNoRowHasIsRefused) {
  EXPECT_THAT(refusal_of([] { objects("a,c\n1,2\n", {"a", "b"}); }), HasSubstr(R"(no column "b")"));
  EXPECT_THAT(refusal_of([] { objects(R"([{"a":1,"c":2},{"a":1}])", {"a", "b"}); }),
              HasSubstr(R"(["a", "c"])"));
  EXPECT_THAT(refusal_of([] { objects(R"([{"a":1}])", {"a", "b"}, {.one_shot = true}); }),
              HasSubstr(R"(no row has the field "b")"));
  EXPECT_THAT(refusal_of([] { objects(R"([{"A":1,"b":2}])", {"a", "b", "c"}); }),
              HasSubstr(R"(no row has the field "a")"));
  EXPECT_EQ(objects(R"([{"a":1},{"a":2}])", {"a", "b"}).size(), 2);
}

}  // namespace
}  // namespace nearjoin::formats::reading
