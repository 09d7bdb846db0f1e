#include "base/temporary_file.h"

#include <gtest/gtest.h>

#include <optional>

#include "base/error.h"

namespace nearjoin {
namespace {

class TemporaryFileTest : public testing::Test {
 protected:
  void SetUp() override { set_temporary_space({.most_bytes = 10, .most_files = 2}); }
  void TearDown() override { set_temporary_space({}); }

  static std::optional<ErrorCode> refusal(TemporaryFile& file, std::string_view bytes) {
    try {
      file.append(bytes);
    } catch (const Error& error) {
      return error.code();
    }
    return std::nullopt;
  }
};

TEST_F(TemporaryFileTest, GivesBackWhatItWasGiven) {
  TemporaryFile file;
  std::string out(4, '.');
  EXPECT_EQ(file.read_at(0, out), 0);
  file.append("abc");
  file.append("def");
  EXPECT_EQ(file.read_at(1, out), 4);
  EXPECT_EQ(out, "bcde");
  EXPECT_EQ(file.read_at(5, out), 1);
  EXPECT_EQ(file.read_at(7, out), 0);
}

TEST_F(TemporaryFileTest, AllShareTheLimits) {
  TemporaryFile first;
  TemporaryFile second;
  TemporaryFile third;
  first.append("123456");
  EXPECT_EQ(refusal(first, "12345"), ErrorCode::too_large);
  EXPECT_EQ(refusal(second, "12345"), ErrorCode::overloaded);
  second.append("123");
  EXPECT_EQ(refusal(third, "1"), ErrorCode::overloaded);
  EXPECT_EQ(temporary_bytes_in_use(), 9);
  first.clear();
  EXPECT_EQ(refusal(third, "1234567"), std::nullopt);
}

}  // namespace
}  // namespace nearjoin
