#include "storage/rederiver.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace nearjoin {

RawValue Rederiver::as_sent(const Record& record) {
  using Kind = RawValue::Kind;
  if (record.original.empty()) return {record.value.empty() ? Kind::absent : Kind::text, record.value};
  if (record.original.starts_with('[')) return {Kind::other, record.original};
  if (!record.original.starts_with('"')) return {Kind::real, record.original};
  nlohmann::json::parse(record.original).get_to(text_);
  return {Kind::text, text_};
}

Record Rederiver::rederive(Record record) {
  problem_.clear();
  const ParsedValue parsed = parser_->parse(as_sent(record), problem_);
  if (problem_.empty()) {
    record.original = parsed.original;
  } else if (record.original.empty()) {
    text_.clear();
    append_json_string(text_, record.value);
    record.original = text_;
  }
  record.value = parsed.value;
  return record;
}

}  // namespace nearjoin
