#include "index/model/values.h"
#include "tests/formats/reading.h"

namespace nearjoin::formats::reading {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Lines, EveryWayOfSavingGivesTheSameRows) {
  for (const char* text : {"01 a\n\n02 b c\n",
                           "\xEF\xBB\xBF"
                           "01 a\r\n\r\n02 b c\r\n",
                           "01 a\r\r02 b c", "  01\t a \n \t\n02  b c\n\n"}) {
    EXPECT_THAT(shown(check(text)), ElementsAre("1|a|01|", "3|b c|02|")) << text;
  }
}

TEST(Lines, IdsFollowTheWhitespaceOrComeFromTheLine) {
  EXPECT_THAT(shown(check("01 *é.png\n\n02\n", {.ids_from_lines = true})),
              ElementsAre("1|*é.png|01|", "3|3|02|"));
  EXPECT_THAT(shown(check("02\n")), ElementsAre("1||02|"));
  EXPECT_EQ(check("01 " + std::string(512, 'x')).rows.bytes, 520);
  EXPECT_THAT(refusal("01 " + std::string(513, 'x')), HasSubstr("512"));
}

TEST(Lines, AnEmptyBodyHasNoRows) {
  for (const char* text : {"", "\n \n", "\xEF\xBB\xBF", "[]", " [ ] "}) {
    EXPECT_TRUE(shown(check(text, {.infer_bits = true})).empty());
  }
}

TEST(Lines, OtherCharsetsAreNamed) {
  for (std::size_t padding = 0; padding < 20; ++padding) {
    EXPECT_THAT(refusal("01 a\n02 " + std::string(padding, 'x') + "\xE9\n03 abcdefgh\n"),
                AllOf(HasSubstr("line 2"), HasSubstr("UTF-8"), HasSubstr("charset")));
  }
}

TEST(Lines, BadRowsAreCountedAndTheFirstHundredListed) {
  std::string text;
  for (int i = 0; i < 150; ++i) text += "01\nxyz\n";
  EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 2"), HasSubstr("xyz"), HasSubstr("150")));
  const index::Input input = check(text, {.skip_errors = true});
  EXPECT_EQ(shown(input).size(), 150);
  EXPECT_EQ(input.failed, 150);
  ASSERT_EQ(input.errors.size(), 100);
  EXPECT_EQ(input.errors.back().line, 200);
}

TEST(Lines, AnOverlongLineLosesOnlyItself) {
  const index::Input input = check("01\n" + std::string(17 << 20, 'f') + "\r\n02\n", {.skip_errors = true});
  EXPECT_THAT(shown(input), ElementsAre("1||01|", "3||02|"));
  EXPECT_THAT(input.errors.at(0).message, HasSubstr("16 MiB"));
}

TEST(Lines, OtherKindsOfLineGetAdviceThatFits) {
  EXPECT_THAT(refusal("01,a.jpg\n", {}), HasSubstr("a space or a tab"));
  for (const char* text :
       {"[20] a.jpg\n", "[draft] a\n", "[1 of 2]\n", "[\nb\n", "{a} b\n", "{} b\n", "{a\nb\n"})
    EXPECT_THAT(refusal(text), HasSubstr("format=lines")) << text;
}

TEST(Lines, NewlinesLostToCurlAreNamed) {
  const auto advice = HasSubstr("no newline");
  EXPECT_THAT(refusal("010203", {.form_encoded = true}), advice);
  EXPECT_THAT(refusal("01 a.jpg0123abcd b.jpg", {.form_encoded = true}), advice);
  EXPECT_THAT(refusal("010203", {.form_encoded = true, .skip_errors = true}), advice);
  EXPECT_THAT(refusal("01 a02 b", {.form_encoded = true, .one_shot = true, .infer_bits = true}), advice);
  EXPECT_THAT(refusal("010203"), Not(advice));
  EXPECT_THAT(refusal("010203\n", {.form_encoded = true}), Not(advice));
  EXPECT_EQ(check("01 a", {.form_encoded = true}).rows.count, 1);
  EXPECT_EQ(check("01 a\n", {.form_encoded = true, .one_shot = true}).rows.count, 1);
}

std::vector<std::string> ids_in(const std::string& text, const InputOptions& options = {}) {
  std::vector<std::string> all;
  read_ids(bytes_of(text), options, [&](const Strings& ids) {
    for (std::size_t i = 0; i < ids.size(); ++i) all.emplace_back(ids[i]);
  });
  return all;
}

TEST(IdLists, ComeFromAColumn) {
  EXPECT_THAT(ids_in("x;ID\n1;a\n2;b c\n", {.format = Format::csv}), ElementsAre("a", "b c"));
  EXPECT_THAT(ids_in("key,id\n1,a\n", {.id_field = "key"}), ElementsAre("1"));
  EXPECT_THAT(refusal_of([] { ids_in("a\nb\n", {.format = Format::csv}); }), HasSubstr("set id_field"));
}

TEST(IdLists, AWrappedListGetsAdviceThatFits) {
  EXPECT_THAT(refusal_of([] { ids_in(R"({"ids": ["a"]})"); }),
              testing::AllOf(HasSubstr("bare array"), Not(HasSubstr("value_field"))));
}

TEST(IdLists, ComeAsLinesOrJson) {
  EXPECT_THAT(ids_in(" a b \r\n\r\n7"), ElementsAre("a b", "7"));
  EXPECT_THAT(ids_in(R"([" a\n", 123456789012345678901234567890])"),
              ElementsAre(" a\n", "123456789012345678901234567890"));
  EXPECT_THAT(ids_in(R"({"id":"a","value":"01"}{"id":2})"), ElementsAre("a", "2"));
  EXPECT_THAT(ids_in("{3F25-04E0}\n{AB}\n"), ElementsAre("{3F25-04E0}", "{AB}"));
  for (const char* text : {R"(["a", null])", R"(["a", 1.5])", R"(["a", ["b"]])"}) {
    EXPECT_THAT(refusal_of([&] { ids_in(text); }), HasSubstr("line 2")) << text;
  }
}

}  // namespace
}  // namespace nearjoin::formats::reading
