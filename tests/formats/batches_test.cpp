#include <cstring>
#include <set>

#include "index/model/values.h"
#include "tests/formats/reading.h"

namespace nearjoin::formats::reading {
namespace {

// The file made of the rows whose line passes the filter.
std::string rebuilt(const std::string& text, bool (*keep)(std::uint64_t)) {
  const index::Input input = check(text, {.keep_sources = true});
  std::string out = input.framing.opening;
  bool first = true;
  input.rows.read(2, [&](const Rows& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!keep(rows.lines[i])) continue;
      if (!std::exchange(first, false)) out += input.framing.separator;
      out += rows.sources[i];
    }
  });
  return out + input.framing.closing;
}

TEST(Sources, GiveBackTheFile) {
  for (const char* text :
       {" 01 a \r\n02\r03\n04", "[1, \"02\", {\"value\": 3}]", "[\n  {\n  \"value\":1},\n  2\n]\n", "[]",
        "{\"value\": 1} \r\n{\"value\":2}\n", R"({"value":1}{"value":2})"}) {
    EXPECT_EQ(rebuilt(text, [](std::uint64_t) { return true; }), text);
  }
  EXPECT_EQ(rebuilt("[1,2,3]", [](std::uint64_t line) { return line > 1; }), "[2,3]");
  EXPECT_EQ(rebuilt("[1,2,3]", [](std::uint64_t) { return false; }), "[]");
  EXPECT_EQ(check("{\"value\":1}\n").framing.content_type, "application/x-ndjson");
}

TEST(Batches, RowsMayStraddleTheBufferAtAnyByte) {
  constexpr std::size_t kBuffer = 64 << 10;
  const std::vector<std::string> expected{"2|é\"|01|", "4|b|02|"};
  for (std::size_t before = 0; before < 60; ++before) {
    const std::string padding(kBuffer - before, ' ');
    EXPECT_EQ(shown(check(padding + "\r\n01 é\"\r\n\r\n02 b\r\n")), expected);
    EXPECT_EQ(shown(check(padding + "\r\n{\"id\":\"é\\\"\",\"value\":1}\r\n\r\n{\"id\":\"b\",\"value\":2}")),
              expected);
    EXPECT_THAT(shown(check('[' + padding + "123,\"0a\"]")), testing::ElementsAre("1||7b|", "2||0a|"));
  }
}

TEST(Batches, ManyRowsArriveWholeInEveryFormat) {
  std::string lines;
  std::string ndjson;
  std::string array;
  std::vector<std::string> expected;
  for (std::size_t i = 1; i <= 20'000; ++i) {
    const std::string id = std::to_string(i) + std::string(i % 97, 'x');
    const std::string hash = "a" + std::to_string(i % 10);
    const std::string object = R"({"id":")" + id + R"(","value":")" + hash + "\"}";
    lines += hash + ' ' + id + "\r\n";
    ndjson += object + "\r\n";
    array += (i == 1 ? '[' : ',') + object;
    expected.push_back(std::to_string(i) + '|' + id + '|' + hash + '|');
  }
  for (const std::string& text : {lines, ndjson, array + ']'}) EXPECT_TRUE(shown(check(text)) == expected);
}

TEST(Batches, AreBoundedInRowsAndBytes) {
  const auto sizes = [](const std::string& text, std::size_t batch_rows) {
    std::vector<std::size_t> all;
    check(text).rows.read(batch_rows, [&](const Rows& rows) { all.push_back(rows.size()); });
    return all;
  };
  EXPECT_THAT(sizes("[1,2,3,4,5]", 2), testing::ElementsAre(2, 2, 1));
  std::string large;
  for (int i = 0; i < 20; ++i) large += R"({"value":1,"a":")" + std::string(1 << 20, 'x') + "\"}\n";
  EXPECT_THAT(sizes(large, 1 << 18), testing::ElementsAre(16, 4));
  EXPECT_EQ(sizes(large, 1000).size(), 20U);
}

TEST(Samples, AreEvenAndRepeatable) {
  std::string text;
  for (int i = 0; i < 40'000; ++i) text += std::to_string(i) + '\n';
  const InputOptions options{.encoding = Encoding::decimal, .infer_bits = true};
  const Values sample = check(text, options).rows.sample;
  const Values again = check(text, options).rows.sample;
  std::set<std::uint64_t> distinct;
  std::vector<int> quarters(4);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    ASSERT_EQ(sample[i], again[i]);
    std::uint64_t number = 0;
    std::memcpy(&number, sample[i].data(), sizeof number);
    distinct.insert(number);
    ++quarters.at(number / 10'000);
  }
  EXPECT_EQ(distinct.size(), kSampleSize);
  for (const int count : quarters) EXPECT_NEAR(count, 512, 80);
}

}  // namespace
}  // namespace nearjoin::formats::reading
