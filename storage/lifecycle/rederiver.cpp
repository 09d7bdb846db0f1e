#include "storage/lifecycle/rederiver.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace nearjoin::storage {

formats::RawValue Rederiver::as_sent(const index::Record& record) {
  using Kind = formats::RawValue::Kind;
  if (record.original.empty()) return {record.value.empty() ? Kind::absent : Kind::text, record.value};
  if (record.original.starts_with('[')) return {Kind::other, record.original};
  if (!record.original.starts_with('"')) return {Kind::real, record.original};
  nlohmann::json::parse(record.original).get_to(text_);
  return {Kind::text, text_};
}

index::Record Rederiver::rederive(index::Record record) {
  if (!parser_) return record;
  problem_.clear();
  const formats::ParsedValue parsed = parser_->parse(as_sent(record), problem_);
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

}  // namespace nearjoin::storage
