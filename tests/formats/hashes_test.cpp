#include <random>

#include "base/strings.h"
#include "base/text.h"
#include "index/model/values.h"
#include "tests/formats/reading.h"

namespace nearjoin::formats::reading {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The hash in hex, or why it is refused.
std::string parsed(const std::string& text, unsigned bits, std::optional<Encoding> encoding = {}) {
  try {
    return hex_of(index::parse_value(text, {.bits = bits}, encoding), {.bits = bits});
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Hashes, ACodeIsLittleEndianWords) {
  EXPECT_EQ(index::parse_value("0x030000000000000201", {.bits = 72}, {}),
            std::string("\1\2\0\0\0\0\0\0\3\0\0\0\0\0\0\0", 16));
}

TEST(Hashes, EveryEncodingSpellsTheSameNumber) {
  EXPECT_EQ(parsed(" 0XfB ", 64), "00000000000000fb");
  EXPECT_EQ(parsed("0b11111011", 9, Encoding::binary), "0fb");
  EXPECT_EQ(parsed("-5", 8, Encoding::decimal), "fb");
  EXPECT_EQ(parsed("340282366920938463463374607431768211455", 128, Encoding::decimal), std::string(32, 'f'));
  EXPECT_EQ(parsed("AQIDBAUGBwgJCg==", 80, Encoding::base64), "0102030405060708090a");
  for (const char* text : {"+/8=", "-_8"}) EXPECT_EQ(parsed(text, 16, Encoding::base64), "fbff");
  EXPECT_EQ(parsed(std::string(682, '/') + "8=", 4096, Encoding::base64), std::string(1024, 'f'));
}

TEST(Hashes, BinaryAndHexAgreeAtEveryWidth) {
  std::mt19937 random(2);
  for (unsigned bits = 1; bits <= kMaxBits; bits += bits < 200 ? 1 : 487) {
    std::string binary = "1";
    while (binary.size() < bits) binary += "01"[random() % 2];
    const std::string hex = parsed(binary, bits, Encoding::binary);
    ASSERT_EQ(hex.size(), (bits + 3) / 4);
    EXPECT_EQ(index::parse_value(hex, {.bits = bits}, {}),
              index::parse_value(binary, {.bits = bits}, Encoding::binary));
    EXPECT_THAT(parsed(binary + '0', bits, Encoding::binary), HasSubstr(std::to_string(bits) + " bits"));
  }
}

TEST(Hashes, JsonIntegersAreExact) {
  EXPECT_THAT(shown(check("[-2,18446744073709551614,9007199254740993,-9223372036854775808,0]", {}, 64)),
              ElementsAre("1||fffffffffffffffe|", "2||fffffffffffffffe|", "3||0020000000000001|",
                          "4||8000000000000000|", "5||0000000000000000|"));
  EXPECT_THAT(refusal("[18446744073709551616]", {}, 64), HasSubstr("64 bits"));
  EXPECT_THAT(refusal("[-9223372036854775809]", {}, 64), HasSubstr("64 bits"));
  EXPECT_THAT(refusal("[-129]"), HasSubstr("8 bits"));
  EXPECT_THAT(refusal("[1]", {}, 65), HasSubstr("64 bits"));
  EXPECT_THAT(refusal("[true]"), HasSubstr("string or integer"));
}

TEST(Hashes, TheWrongKindIsRefused) {
  EXPECT_THAT(parsed(std::string(32, 'f'), 256), HasSubstr("another kind"));
  EXPECT_EQ(parsed(std::string(33, 'f'), 256), std::string(31, '0') + std::string(33, 'f'));
  EXPECT_THAT(parsed(std::string(64, '0'), 64), HasSubstr("does not fit"));
  EXPECT_EQ(parsed("00000000000000ff", 8), "ff");
  for (const Encoding encoding : {Encoding::hex, Encoding::decimal, Encoding::binary, Encoding::base64}) {
    EXPECT_THAT(parsed(std::string(5000, '1'), 4096, encoding), HasSubstr("at most 4096"));
    for (const char* text : {"0x?", "-", "=", "1 1"})
      EXPECT_THAT(parsed(text, 64, encoding), HasSubstr("encoding"));
  }
}

TEST(Hashes, RoundedNumbersNameTheirCause) {
  for (const char* text : {"1.23E+15\n", "1,23E+15\n", "-4.0\n", "[1e15]", "[\"1.23e+15\"]"}) {
    EXPECT_THAT(refusal(text, {}, 64), HasSubstr("spreadsheet")) << text;
  }
  EXPECT_EQ(parsed("1e15", 16), "1e15");
}

TEST(Hashes, MessagesAreAlwaysUtf8) {
  EXPECT_TRUE(is_utf8(parsed("\xFF\xC3", 8)));
  for (std::size_t size = 36; size < 42; ++size)
    EXPECT_TRUE(is_utf8(parsed(std::string(size, 'x') + "😀😀", 8)));
}

TEST(Hashes, TheLongestSetsTheWidth) {
  const InputOptions infer{.infer_bits = true};
  EXPECT_THAT(shown(check("0\n00f\n3f\n", infer)), ElementsAre("1||000|", "2||00f|", "3||03f|"));
  EXPECT_EQ(check("[1,-1]", infer).settings.bits, 64);
  EXPECT_EQ(check("[1,256]", infer).settings.bits, 9);
  const index::Input wide = check(std::string(16, 'f') + '\n' + std::string(18, 'f'), infer);
  EXPECT_THAT(
      (std::vector{hex_of(wide.rows.sample[0], wide.settings), hex_of(wide.rows.sample[1], wide.settings)}),
      testing::UnorderedElementsAre("00" + std::string(16, 'f'), std::string(18, 'f')));
  EXPECT_THAT(refusal(std::string(16, 'f') + '\n' + std::string(64, 'f'), infer), HasSubstr("line 1"));
}

TEST(Hashes, LongDecimalsNeedAnEncoding) {
  const std::string text = "12\n12345678901234567\n";
  EXPECT_THAT(refusal(text, {.infer_bits = true}), HasSubstr("encoding=decimal"));
  EXPECT_EQ(check(text, {.encoding = Encoding::decimal, .infer_bits = true}).settings.bits, 54);
  EXPECT_EQ(check("1234567890123456\n", {.infer_bits = true}).settings.bits, 64);
  EXPECT_EQ(check("12345678901234567\na2345678901234567\n", {.infer_bits = true}).settings.bits, 68);
}

}  // namespace
}  // namespace nearjoin::formats::reading
