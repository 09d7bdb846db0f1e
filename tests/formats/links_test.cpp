#include "formats/input.h"
#include "index/metrics/registry.h"
#include "index/model/values.h"
#include "tests/formats/reading.h"

namespace nearjoin::formats::reading {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Each link as "a|b".
std::vector<std::string> links_in(const std::string& text, const InputOptions& options = {}) {
  std::vector<std::string> all;
  read_links(bytes_of(text), options, [&](const Strings& ends) {
    for (std::size_t i = 0; i < ends.size(); i += 2)
      all.push_back(std::string(ends[i]) + '|' + std::string(ends[i + 1]));
  });
  return all;
}

std::string refusal_of_links(const std::string& text, const InputOptions& options = {}) {
  return refusal_of([&] { links_in(text, options); });
}

TEST(Links, ComeAsLines) {
  EXPECT_THAT(links_in("# Zo\xEB\n% b\r\n\n 1   2 \r\nNew York \t Los Angeles\nx,y #z\n3\t\t3"),
              ElementsAre("1|2", "New York|Los Angeles", "x,y|#z", "3|3"));
  EXPECT_THAT(links_in("{3F-04} {AB}\n"), ElementsAre("{3F-04}|{AB}"));
  EXPECT_THAT(links_in(""), ElementsAre());
}

TEST(Links, ComeAsJson) {
  for (const char* text :
       {R"({"a":"x y","b":2}{"b":"#","a":3,"distance":1})", R"([{"a":"x y","b":2},{"a":3,"b":"#"}])"})
    EXPECT_THAT(links_in(text), ElementsAre("x y|2", "3|#")) << text;
}

TEST(Links, ComeAsATableWhoseRowsMayReadLikeItsHeader) {
  EXPECT_THAT(links_in("a,b\r\na,b\r\n\"x,y\",#\r\n", {.format = Format::csv}), ElementsAre("a|b", "x,y|#"));
  EXPECT_THAT(links_in("weight;B;A\n1;x;y\n", {.format = Format::csv}), ElementsAre("y|x"));
}

TEST(Links, ABadRowIsNamedWithItsRemedy) {
  for (const auto& [row, said] :
       std::vector<std::pair<std::string, const char*>>{{"x", "a space or a tab"},
                                                        {"New York\t", "the tab between"},
                                                        {"1 2 0.5", "3 fields"},
                                                        {"a,b", "format=csv"},
                                                        {"a, b", "format=csv"},
                                                        {"a;b", "format=csv"},
                                                        {"x \xFF", "charset"},
                                                        {std::string(513, 'x') + " y", "512"}}) {
    EXPECT_THAT(refusal_of_links("1 2\n" + row + "\n"), AllOf(HasSubstr("line 2"), HasSubstr(said))) << row;
  }
  for (const std::string row : {R"({"a":1})", R"({"a":"","b":1})", R"({"a":1,"b":1.5})", R"({"a":[],"b":1})"})
    EXPECT_THAT(refusal_of_links(R"({"a":1,"b":2})" + row), HasSubstr("line 2")) << row;
  EXPECT_THAT(refusal_of_links("a,b\n1\n", {.format = Format::csv}),
              HasSubstr("line 2: the id b is missing"));
}

TEST(Links, OtherFieldsGetAdviceThatFits) {
  EXPECT_THAT(refusal_of_links(R"({"from":1,"to":2})"), AllOf(HasSubstr("rename"), HasSubstr("from")));
  EXPECT_THAT(refusal_of_links("[[1,2]]"), HasSubstr("a link is an object"));
  EXPECT_THAT(refusal_of_links("from,b\n1,2\n", {.format = Format::csv}), HasSubstr("rename"));
}

TEST(Links, LostNewlinesAreNoticed) {
  EXPECT_THAT(links_in("1 2", {.form_encoded = true}), ElementsAre("1|2"));
  for (const char* text : {"1 23 4", "# roads1 23 4"})
    EXPECT_THAT(refusal_of_links(text, {.form_encoded = true}), HasSubstr("no newline")) << text;
  EXPECT_THAT(refusal_of_links("a,b1,2", {.format = Format::csv, .form_encoded = true}),
              HasSubstr("no newline"));
}

TEST(Links, ComeInBatchesOnceAllAreChecked) {
  std::string text;
  for (int i = 0; i <= 16384; ++i) text += "1 2\n";
  std::vector<std::size_t> sizes;
  const auto note = [&](const Strings& ends) { sizes.push_back(ends.size()); };
  EXPECT_THROW(read_links(bytes_of(text + "3\n"), {}, note), Error);
  read_links(bytes_of(text), {}, note);
  EXPECT_THAT(sizes, ElementsAre(2 * 16384, 2));
}

// Each record of the metric none as "id|value|meta".
std::vector<std::string> records_in(const std::string& text, const InputOptions& options = {}) {
  const index::Input input = index::check_input(bytes_of(text), {.metric = &index::kNoMetric}, options);
  std::vector<std::string> all;
  input.rows.read(10, [&](const Rows& rows) {
    EXPECT_EQ(rows.values.bytes(), 0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::string& shown = all.emplace_back(std::string(rows.ids[i]) + '|');
      append_value_json(shown, rows.values[i], rows.originals[i], input.settings.value_format());
      shown += '|' + std::string(rows.metas[i]);
    }
  });
  return all;
}

TEST(MetricNone, NeedsNoValueUnlessItsFieldIsNamed) {
  EXPECT_THAT(records_in(R"({"id":"a","meta":{}})"), ElementsAre("a|null|{}"));
  EXPECT_THAT(records_in("People\nid,n\na,1\n", {.format = Format::csv}), ElementsAre(R"(a|null|{"n":"1"})"));
  EXPECT_THAT(records_in("key\na\n", {.id_field = "key"}), ElementsAre("a|null|"));
  EXPECT_THAT(refusal_of([] { records_in("x,y\n1,2\n", {.format = Format::csv}); }),
              HasSubstr("set id_field"));
  EXPECT_THAT(refusal_of([] { records_in(R"({"id":1})", {.value_field = "v"}); }),
              HasSubstr("set value_field"));
}

TEST(MetricNone, KeepsAValueAsSent) {
  EXPECT_THAT(records_in(R"([" A ", 1.50, [1, null], {"value": {"x": true}}])"),
              ElementsAre(R"(|" A "|)", "|1.50|", "|[1,null]|", R"(|{"x":true}|)"));
}

}  // namespace
}  // namespace nearjoin::formats::reading
