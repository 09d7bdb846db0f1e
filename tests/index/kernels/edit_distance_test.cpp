#include "index/kernels/edit_distance.h"

#include <gtest/gtest.h>

#include <limits>
#include <numeric>
#include <random>

#include "index/text/unicode.h"
#include "tests/support/plain_distances.h"

namespace nearjoin::index {
namespace {

constexpr std::uint32_t kNoLimit = std::numeric_limits<std::uint32_t>::max();

std::string utf8_of(std::u32string_view text) {
  std::string utf8(text.size() * U8_MAX_LENGTH, '\0');
  std::size_t size = 0;
  for (const char32_t code_point : text) U8_APPEND_UNSAFE(utf8, size, code_point);
  utf8.resize(size);
  return utf8;
}

std::u32string code_points_from(char32_t first, std::size_t count) {
  std::u32string text(count, first);
  std::iota(text.begin(), text.end(), first);
  return text;
}

std::vector<std::u32string> alphabets() {
  return {
      U"ab",
      U"ACGT",
      code_points_from(0, 128),
      U"\u00e9\u00e8\u0129\U0001f600\U0001f601\U0001f640",  // these share first bytes or last ones
      U"\x7f\x80\u07ff\u0800\uffff\U00010000\U0010ffff",
      code_points_from(U'a', 26) + code_points_from(0x4e00, 3000) + code_points_from(0x20000, 1000),
  };
}

class Typist {
 public:
  explicit Typist(std::u32string_view alphabet) : alphabet_(alphabet), random_(alphabet.size()) {}

  std::u32string text(std::size_t length) {
    std::u32string text;
    while (text.size() < length) text += alphabet_[random_() % alphabet_.size()];
    return text;
  }

  std::u32string mistype(std::u32string text, unsigned edits) {
    for (unsigned i = 0; i < edits; ++i) {
      const std::size_t at = random_() % (text.size() + 1);
      if (random_() % 4 == 0 && at + 1 < text.size()) {
        std::swap(text[at], text[at + 1]);
      } else {
        const std::size_t removed = random_() % 2;
        text.replace(at, removed, this->text(random_() % 2));
      }
    }
    return text;
  }

 private:
  std::u32string_view alphabet_;
  std::mt19937 random_;
};

struct EditMetric {
  const char* name;
  EditModel model;
  Distance (*plain)(std::string_view, std::string_view);
};

void PrintTo(const EditMetric& metric, std::ostream* out) { *out << metric.name; }

class EditDistance : public testing::TestWithParam<EditMetric> {
 protected:
  // Tries both ways round, at every cut-off.
  void check(std::u32string_view first, std::u32string_view second) {
    std::string a = utf8_of(first);
    std::string b = utf8_of(second);
    const std::uint32_t expected = GetParam().plain(a, b).numerator;
    for (int turn = 0; turn < 2; ++turn, a.swap(b)) {
      pattern_.assign(a);
      for (std::uint32_t limit = 0; limit <= expected + 2; ++limit) {
        ASSERT_EQ(pattern_.distance(b, limit), limit < expected ? std::nullopt : std::optional(expected))
            << a << " and " << b << " within " << limit;
      }
      ASSERT_EQ(pattern_.distance(b, kNoLimit), expected) << a << " and " << b;
    }
  }

  EditPattern pattern_{GetParam().model};
};

TEST_P(EditDistance, AgreesOnAllShortStrings) {
  std::vector<std::u32string> strings{U""};
  for (std::size_t i = 0; strings[i].size() < 4; ++i) {
    for (const char32_t letter : {U'a', U'b', U'\u00e9'}) strings.push_back(strings[i] + letter);
  }
  for (const auto& a : strings) {
    for (const auto& b : strings) ASSERT_NO_FATAL_FAILURE(check(a, b));
  }
}

TEST_P(EditDistance, AgreesOnRandomStrings) {
  for (const std::u32string& alphabet : alphabets()) {
    Typist typist(alphabet);
    for (const unsigned length : {0, 1, 2, 9, 62, 63, 64, 65, 66, 127, 128, 129, 130, 193, 400}) {
      const std::u32string text = typist.text(length);
      for (const unsigned edits : {0, 1, 2, 3, 5, 8, 13, 40, 150}) {
        const std::u32string near = typist.mistype(text, edits);
        ASSERT_NO_FATAL_FAILURE(check(text, near));
        ASSERT_NO_FATAL_FAILURE(check(U'<' + text + U'>', U'[' + near + U']'));  // no common end to strip
      }
      for (const unsigned other : {1, 64, 65, 200}) ASSERT_NO_FATAL_FAILURE(check(text, typist.text(other)));
    }
  }
}

// The best alignment runs along the very edge of the band, and swaps there, in a strip and between strips.
TEST_P(EditDistance, AgreesOnSwapsInShiftedStrings) {
  const std::u32string text = code_points_from(0x100, 200);
  for (const unsigned shift : {1, 2, 3, 33}) {
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
      std::u32string swapped = text;
      std::swap(swapped[at], swapped[at + 1]);
      ASSERT_NO_FATAL_FAILURE(
          check(std::u32string(shift, U'<') + text, swapped + std::u32string(shift, U'>')));
    }
  }
}

// The whole table would take minutes.
TEST_P(EditDistance, MeasuresAMegabyte) {
  const std::u32string alphabet = alphabets().back();
  const std::u32string text = Typist(alphabet).text(350'000);
  std::u32string longer = text;
  for (std::size_t at = 0; at < text.size(); at += 3500) longer.insert(at, U"+");
  const std::string a = utf8_of(text + std::u32string(100, U'-'));
  const std::string b = utf8_of(longer);
  pattern_.assign(a);
  EXPECT_EQ(pattern_.distance(a, 0), 0U);
  EXPECT_EQ(pattern_.distance(b, 199), std::nullopt);
  EXPECT_EQ(pattern_.distance(b, 200), 200U);
  EXPECT_EQ(pattern_.distance(b, kNoLimit), 200U);
}

INSTANTIATE_TEST_SUITE_P(Metrics, EditDistance,
                         testing::Values(EditMetric{"levenshtein", {.substitutes = true}, plain_levenshtein},
                                         EditMetric{"osa", {.substitutes = true, .swaps = true}, plain_osa},
                                         EditMetric{"indel", {}, plain_indel}),
                         testing::PrintToStringParamName());

TEST(PlainDistances, GiveKnownValues) {
  EXPECT_EQ(plain_levenshtein("kitten", "sitting").numerator, 3U);
  EXPECT_EQ(plain_indel("kitten", "sitting").numerator, 5U);
  EXPECT_EQ(plain_levenshtein("né😀", "n😀é").numerator, 2U);
  EXPECT_EQ(plain_osa("né😀", "n😀é").numerator, 1U);
  EXPECT_EQ(plain_osa("ca", "abc").numerator, 3U);  // nothing is edited twice
}

TEST(CodePoints, AreCountedAndDecoded) {
  std::vector<char32_t> decoded;
  for (const std::u32string& text : alphabets()) {
    const std::string utf8 = utf8_of(text);
    decode_utf8(utf8, decoded);
    EXPECT_TRUE(std::ranges::equal(decoded, text));
    EXPECT_EQ(count_code_points(utf8), text.size());
  }
}

}  // namespace
}  // namespace nearjoin::index
