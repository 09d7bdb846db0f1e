#include "formats/bytes/charsets.h"
#include "index/metrics/registry.h"
#include "index/model/values.h"
#include "tests/formats/reading.h"

// Tables, text values and charsets.
namespace nearjoin::formats::reading {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const index::Settings kStrings{.metric = &index::kLevenshtein};
const index::Settings kSets{.metric = &index::kJaccard};

index::Input strings(const std::string& text, const InputOptions& options = {.value_field = "name"}) {
  return index::check_input(bytes_of(text), kStrings, options);
}

std::string why(const std::string& text, const InputOptions& options = {.value_field = "name"}) {
  return refusal_of([&] { strings(text, options); });
}

// The rows without their lines.
std::vector<std::string> records(const index::Input& input) {
  std::vector<std::string> rows = shown(input);
  for (std::string& row : rows) row.erase(0, row.find('|') + 1);
  return rows;
}

TEST(Tables, EveryWayOfSavingGivesTheSameRows) {
  for (const char* text : {
           "id,name,city\n1,\"Ray, Zoë\",Ulm\n2,Al,\n",
           "\uFEFFID;Name;city\r\n1;Ray, Zoë;Ulm\r\n2;Al;",
           "id\tname\tcity\r1\tRay, Zoë\tUlm\r2\tAl\r",
           "id|name|city|\n1|Ray, Zoë|Ulm|\n2|Al|||\n",
           "sep=:\r\nid:name:city\r\n1:Ray, Zoë:Ulm\r\n2:Al:\r\n",
           "\"All\" names, 5\" list\n;;\n\nid;name;city\n;;\n1;Ray, Zoë;Ulm\n \n2;Al;\n;;\n",
           "id, name, city\n1, \"Ray, Zoë\" , Ulm\u00A0\n\"2\", \" Al \", \"\"\n",
           "id,name,city\n1,\"Ray, Zoë\",Ulm\n\uFEFF\"id\",name,city\n\uFEFF2,Al,\n\uFEFF",
       }) {
    EXPECT_THAT(records(strings(text)), ElementsAre(R"(1|Ray, Zoë|{"city":"Ulm"})", R"(2|Al|{"city":""})"))
        << text;
  }
}

TEST(Tables, LinesArePhysicalAndSourcesWhole) {
  const std::string rows = "1,\"a\r\n\r\nb\"\r\n2,c";
  const index::Input input =
      strings("Title\r\n\r\nid,name\r\n" + rows, {.value_field = "name", .keep_sources = true});
  EXPECT_THAT(shown(input), ElementsAre(R"(4|1|a\r\n\r\nb|)", "7|2|c|"));
  std::string kept = input.framing.opening;
  input.rows.read(1, [&](const Rows& batch) { kept += batch.sources[0]; });
  EXPECT_EQ(kept, "id,name\r\n" + rows);
  EXPECT_EQ(strings("\uFEFFsep=;\nid;name\n").framing.opening, "\uFEFFsep=;\nid;name\n");
}

TEST(Tables, RowsMayStraddleTheBuffer) {
  for (std::size_t before = 20; before < 50; ++before) {
    const std::string padding((64 << 10) - before, ' ');
    EXPECT_THAT(shown(strings("id,name\r\n" + padding + "\r\n1,\"a\r\n\"\"b\"\r\n2,c\r\n")),
                ElementsAre(R"(3|1|a\r\n\b|)", "5|2|c|"));
  }
}

TEST(Tables, FieldsNameColumnsInAnyCase) {
  EXPECT_THAT(records(strings("STRASSE,Nº\nx,7\n", {.id_field = "nº", .value_field = "Straße"})),
              ElementsAre("7|x|"));
  EXPECT_THAT(records(strings("Name,name\na,b\n")), ElementsAre(R"(|b|{"Name":"a"})"));
  EXPECT_THAT(records(strings("name\nRay, Zoë\n\"a;b\"\n")), ElementsAre("|Ray, Zoë|", "|a;b|"));
  EXPECT_THAT(records(strings("value\tid\nx\t1\n", {.format = Format::tsv})), ElementsAre("1|x|"));
  for (const char* blank : {"", "\n,,\n", "id,name\n"}) EXPECT_THAT(shown(strings(blank)), IsEmpty());
}

TEST(Tables, SeveralFieldsAreJoinedAsInJson) {
  const InputOptions options{.value_field = "name, zip"};
  for (const char* text :
       {"zip,name\n7,Al\n,Bo\n,\"\"\n", R"([{"zip":7,"name":"Al "},{"name":"Bo","zip":null}])",
        "\"name, zip\"\nAl 7\nBo\n", R"({"name, zip":"Al 7"}{"name, zip":"Bo"})"}) {
    EXPECT_THAT(records(strings(text, options)), ElementsAre("|Al 7|", "|Bo|")) << text;
  }
  EXPECT_THAT(why(R"({"name":"Al"})", options), HasSubstr(R"(no row has the field "zip")"));
  EXPECT_THAT(why(R"({"name":"Al","zip":[7]})", options), HasSubstr("cannot be joined"));
}

TEST(Tables, NoCellIsLostToItsName) {
  EXPECT_THAT(records(strings(",name,a,a,a_4,\n0,x,1,2,3,4\n")),
              ElementsAre(R"(|x|{"":"0","a":"1","a_4_4":"2","a_4":"3","_6":"4"})"));
  EXPECT_THAT(why("name,id,name\n"), HasSubstr("columns 1 and 3"));
}

TEST(Tables, AMissingColumnListsThoseFound) {
  EXPECT_THAT(why("People, March\n;;\nid;who;age\n1;Ray, Zoë;3\n2;Al;4\n"),
              AllOf(HasSubstr("line 3"), HasSubstr(R"("name")"), HasSubstr(R"(["id", "who", "age"])")));
  EXPECT_THAT(why("id,who\n1,a\n"), HasSubstr(R"(["id", "who"])"));
  EXPECT_THAT(why("who\nAl\nRay, Zoë\n"), HasSubstr(R"(["who"])"));
  EXPECT_THAT(why("id,name\n", {.id_field = "key", .value_field = "name"}), HasSubstr("set id_field"));
}

TEST(Tables, QuotesNeverSwallowRows) {
  for (const char* text :
       {"id,name\n1,a\n2,\"b\n3,c\n", "id,name\n1,a\n2,\"b\n3,\"c\"\n4,d\n", "id,name\n\"1\n\",\"b\n",
        "id,name\n1,a\n2,\"b\" c\n3,\"d\"\n", "\n\nid,\"name\n"}) {
    EXPECT_THAT(why(text), AllOf(HasSubstr("line 3:"), HasSubstr("quote"))) << text;
  }
  EXPECT_THAT(records(strings("id,name\n1,5\" disk\n")), ElementsAre(R"(1|5\ disk|)"));
  EXPECT_THAT(records(strings("id\tname\n1\t\"Al\" Ray\n2\t\"a\tb\"\n")),
              ElementsAre(R"(1|\Al\ Ray|)", R"(2|a\tb|)"));
}

TEST(Tables, ABadRowCostsOnlyItself) {
  const index::Input input =
      strings("id,name\n1,Ray, Zoë\n2,\"b\" c\n3,\xE9\n4,d\n", {.value_field = "name", .skip_errors = true});
  EXPECT_THAT(shown(input), ElementsAre("5|4|d|"));
  ASSERT_EQ(input.errors.size(), 3);
  EXPECT_THAT(input.errors[0].message, HasSubstr("3 cells"));
  EXPECT_THAT(input.errors[2].message, HasSubstr("charset"));
  EXPECT_THAT(why("id,n\xE9\n"), AllOf(HasSubstr("line 1"), HasSubstr("charset")));
}

TEST(Tables, RoundedHashesAndLostNewlinesAreNamed) {
  for (const char* text : {"id,value\na,1.23E+15\n", "id;value\na;1,23E+15\n"})
    EXPECT_THAT(refusal(text, {.format = Format::csv}, 64),
                AllOf(HasSubstr("line 2"), HasSubstr("spreadsheet")));
  for (const char* text : {"id,name1,a2,b", "name,id1,a2,b"})
    EXPECT_THAT(why(text, {.value_field = "name", .form_encoded = true}), HasSubstr("no newline"));
}

TEST(Tables, AnExportComesBackWithItsJson) {
  const index::Input input = index::check_input(bytes_of(R"(id,value,meta
a,"[""x"",2]","{""k"":[1]}"
)"),
                                                kSets, {.format = Format::csv});
  input.rows.read(1, [](const Rows& rows) {
    EXPECT_EQ(rows.originals[0], R"(["x",2])");
    EXPECT_EQ(rows.metas[0], R"({"k":[1]})");
  });
  EXPECT_EQ(input.rows.count, 1);
}

TEST(TextValues, TakeTheWholeLine) {
  EXPECT_THAT(shown(strings(" Al  Ray \n\n12345678901234567\n", {.infer_bits = true})),
              ElementsAre("1||Al  Ray|", "3||12345678901234567|"));
  EXPECT_EQ(strings("Al Ray\n", {.form_encoded = true}).rows.count, 1);
}

TEST(TextValues, MarksAndNoBreakSpacesAreNoPartOfThem) {
  for (const char* text : {"\uFEFFa\n\uFEFF\u00A0b \u00A0\n\u00A0\n\uFEFF",
                           "\uFEFF{\"value\":\"a\"}\n\uFEFF{\"value\":\"b\"}\n\uFEFF"}) {
    EXPECT_THAT(shown(strings(text, {})), ElementsAre("1||a|", "2||b|")) << text;
  }
}

TEST(TextValues, AMissingParameterIsNamed) {
  EXPECT_THAT(why("id,value\n1,a\n", {.id_field = "id"}), HasSubstr("value_field"));
  EXPECT_THAT(refusal("John Smith\n"), HasSubstr("set metric"));
}

TEST(TextValues, AQueryMayBeAnArray) {
  EXPECT_EQ(index::parse_value(R"( ["b", 1] )", kSets, {}), index::parse_value("1 b", kSets, {}));
  EXPECT_NE(index::parse_value(R"(["a b"])", kSets, {}), index::parse_value("a b", kSets, {}));
  EXPECT_EQ(index::parse_value("[a b]", kSets, {}), index::parse_value("a b", kSets, {}));
  EXPECT_EQ(index::parse_value("[1]", kStrings, {}), "[1]");
  EXPECT_THAT(refusal_of([] { index::parse_value("\xE9", kStrings, {}); }), HasSubstr("UTF-8"));
}

TEST(TextValues, AnArrayALineGetsAdviceThatFits) {
  EXPECT_THAT(refusal_of([] { index::check_input(bytes_of("[1, 2]\n[3]\n"), kSets, {}); }),
              HasSubstr(R"({"value": [...]})"));
}

TEST(TextValues, TheSampleIsBoundedAndEven) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += std::string(20'000, i < 500 ? 'a' : 'b') + '\n';
  const Values sample = strings(text, {}).rows.sample;
  EXPECT_NEAR(static_cast<double>(sample.bytes()), 2 << 20, 20'000);
  const auto early = std::ranges::count(sample.views(), 'a', [](std::string_view value) { return value[0]; });
  EXPECT_NEAR(static_cast<double>(early), 52, 15);
}

std::string decoded(const std::string& bytes, const std::string& charset = "") {
  std::string text;
  return decode(bytes_of(bytes), {.charset = charset}, [&](std::string_view part) { text += part; }) ? text
                                                                                                     : bytes;
}

TEST(Charsets, AMarkOverrulesTheName) {
  for (const std::string& bytes : {"\uFEFFé"s, "\xFF\xFE\xE9\0"s, "\xFE\xFF\0\xE9"s,
                                   "\xFF\xFE\0\0\xE9\0\0\0"s, "\0\0\xFE\xFF\0\0\0\xE9"s}) {
    EXPECT_EQ(decoded(bytes, "latin1"), "\uFEFFé");
  }
  EXPECT_EQ(decoded("\x80", "CP1252"), "€");
  EXPECT_EQ(decoded("+/v8\n"), "+/v8\n");
}

TEST(Charsets, CharactersMayStraddleAnyBuffer) {
  std::string bytes = "\xFF\xFE";
  std::string text = "\uFEFF";
  for (int i = 0; i < 40'000; ++i) {
    bytes += "\x3D\xD8\0\xDE"s;
    text += "😀";
  }
  EXPECT_TRUE(decoded(bytes) == text);
}

TEST(Charsets, NothingIsGuessed) {
  for (const std::string& text :
       {decoded("a\n\x82\nb\n", "shift_jis"), decoded("a\n\xE9\n", "us-ascii"),
        decoded("a\0\n\0b"s, "utf-16le"), decoded("a\0\n\0\0\xD8\n\0"s, "utf-16le")}) {
    EXPECT_THAT(why(text, {}), AllOf(HasSubstr("line 2"), HasSubstr("charset")));
  }
  EXPECT_THAT(refusal_of([] { decoded("a\0\n\0"s); }), HasSubstr("utf-16le"));
  EXPECT_THAT(refusal_of([] { decoded("a\0\n\0"s, "utf-16"); }), HasSubstr("UTF-16LE or UTF-16BE"));
  EXPECT_THAT(refusal_of([] { decoded("a", "klingon"); }), HasSubstr("unknown charset"));
  EXPECT_THAT(refusal_of([] { decoded("PK\x03\x04"); }), HasSubstr("CSV"));
}

}  // namespace
}  // namespace nearjoin::formats::reading
