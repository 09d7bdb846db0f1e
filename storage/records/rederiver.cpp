#include "storage/records/rederiver.h"

#include <simdjson.h>

#include "base/coding.h"
#include "base/text.h"

namespace nearjoin::storage {

struct Rederiver::Json {
  simdjson::dom::parser parser;
};

Rederiver::Rederiver(const index::Settings& settings)
    : parser_(settings.metric->compares_values() && settings.metric->parser != nullptr
                  ? settings.metric->parser(settings, /*gives_originals=*/true)
                  : nullptr),
      reads_text_(settings.metric->reads_text()),
      json_(std::make_unique<Json>()) {}

Rederiver::~Rederiver() = default;

formats::RawValue Rederiver::as_sent(const index::Record& record) {
  using Kind = formats::RawValue::Kind;
  if (record.original.empty()) return {record.value.empty() ? Kind::absent : Kind::text, record.value};
  if (record.original.starts_with('[') || record.original.starts_with('{'))
    return {Kind::other, record.original};
  if (!record.original.starts_with('"')) return {Kind::real, record.original};
  return {Kind::text, json_->parser.parse(record.original.data(), record.original.size()).get_string()};
}

std::string_view Rederiver::value_of(const index::Record& record) {
  if (!parser_) throw_damaged();
  problem_.clear();
  return parser_->parse(as_sent(record), problem_).value;
}

index::Record Rederiver::rederive(index::Record record) {
  if (!parser_ || (!reads_text_ && record.original.empty())) return record;
  problem_.clear();
  const formats::ParsedValue parsed = parser_->parse_again(as_sent(record), record.value, problem_);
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
