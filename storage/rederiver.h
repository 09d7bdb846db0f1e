#pragma once

#include <string>

#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin {

// Gives stored records the values that they would get if they were sent today.
class Rederiver {
 public:
  explicit Rederiver(const Settings& settings)
      : parser_(settings.metric->parser(settings, /*gives_originals=*/true)) {}

  // The result lasts until the next call. If today's rules refuse what was sent, the record keeps that, and
  // gets the empty value, which matches nothing.
  Record rederive(Record record);

  // Why the last value was refused; empty if it was not.
  const std::string& problem() const { return problem_; }

 private:
  RawValue as_sent(const Record& record);

  std::unique_ptr<ValueParser> parser_;
  std::string text_;
  std::string problem_;
};

}  // namespace nearjoin
