#include "base/distinct.h"

#include <gtest/gtest.h>

#include <map>

#include "base/hashing.h"
#include "tests/support/scenario.h"

namespace nearjoin::inline base {
namespace {

TEST(Distinct, NumbersInOrderOfFirstSightHoweverManyWereExpected) {
  Dice dice(1);
  std::vector<std::string> texts{""};
  while (texts.size() < 5000) texts.push_back(std::to_string(dice.below(1 + dice.below(3000))));
  for (const std::size_t expected : {0, 1, 100, 5000}) {
    Distinct distinct(expected);
    std::map<std::string, std::size_t> numbers;
    for (const std::string& text : texts) {
      ASSERT_EQ(distinct.number(text), numbers.try_emplace(text, numbers.size()).first->second);
      ASSERT_EQ(distinct.strings()[numbers[text]], text);
    }
    const std::vector<std::string_view> views(texts.begin(), texts.end());
    const std::vector<std::uint32_t> at_once = Distinct(expected).number_all(views, hash_each(views));
    for (std::size_t i = 0; i < texts.size(); ++i) ASSERT_EQ(at_once[i], numbers[texts[i]]);
  }
}

}  // namespace
}  // namespace nearjoin::inline base
