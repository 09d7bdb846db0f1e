#pragma once

#include <string>

#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin::storage {

// Gives stored records the values that they would get if they were sent today. Only text can change.
class Rederiver {
 public:
  explicit Rederiver(const index::Settings& settings);
  ~Rederiver();

  // The result lasts until the next call. If today's rules refuse what was sent, the record keeps that, and
  // gets the empty value, which matches nothing.
  index::Record rederive(index::Record record);

  // The value alone, of a record that has an original. It too lasts until the next call.
  std::string_view value_of(const index::Record& record);

  // Why the last value was refused; empty if it was not.
  const std::string& problem() const { return problem_; }

 private:
  struct Json;

  formats::RawValue as_sent(const index::Record& record);

  std::unique_ptr<formats::ValueParser> parser_;
  bool reads_text_;
  std::unique_ptr<Json> json_;
  std::string text_;
  std::string problem_;
};

}  // namespace nearjoin::storage
