#pragma once

#include <string>

#include "index/answers.h"
#include "index/rows/text_parser.h"

namespace nearjoin {

// Whether the metric's values are derived from text, and so depend on the text rules and on ICU.
constexpr bool derives_from_text(Metric metric) {
  return metric != Metric::hamming && metric != Metric::none;
}

// Gives stored records the values that they would get if they were sent today.
class Rederiver {
 public:
  explicit Rederiver(const Settings& settings) : parser_(settings) {}

  // The result lasts until the next call. If today's rules refuse what was sent, the record keeps that, and
  // gets the empty value, which matches nothing.
  Record rederive(Record record);

  // Why the last value was refused; empty if it was not.
  const std::string& problem() const { return problem_; }

 private:
  RawValue as_sent(const Record& record);

  TextParser parser_;
  std::string text_;
  std::string problem_;
};

}  // namespace nearjoin
