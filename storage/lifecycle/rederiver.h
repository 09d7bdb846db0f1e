#pragma once

#include <string>

#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin::storage {

// Gives stored records the values that they would get if they were sent today. Only text can change.
class Rederiver {
 public:
  explicit Rederiver(const index::Settings& settings)
      : parser_(settings.metric->reads_text() ? settings.metric->parser(settings, /*gives_originals=*/true)
                                              : nullptr) {}

  // The result lasts until the next call. If today's rules refuse what was sent, the record keeps that, and
  // gets the empty value, which matches nothing.
  index::Record rederive(index::Record record);

  // Why the last value was refused; empty if it was not.
  const std::string& problem() const { return problem_; }

 private:
  formats::RawValue as_sent(const index::Record& record);

  std::unique_ptr<formats::ValueParser> parser_;
  std::string text_;
  std::string problem_;
};

}  // namespace nearjoin::storage
