#include "index/text/text_parser.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "base/text.h"
#include "index/text/unicode.h"

namespace nearjoin::index {

using Kind = formats::RawValue::Kind;

formats::ParsedValue StringParser::parse(formats::RawValue raw, std::string& problem) {
  if (raw.kind == Kind::absent) return {};
  if (raw.kind == Kind::other) {
    problem = fmt::format("this metric's value is a string, not {}{}", excerpt(raw.text),
                          raw.text.starts_with('[') ? "; to compare arrays, use ⟦metric=jaccard⟧" : "");
    return {};
  }
  std::string_view value = raw.text;
  std::size_t room = kMaxValueSize;
  if (!make_comparable(value, rewriter_, room, problem)) return {};
  const bool is_as_sent = raw.kind == Kind::text && !value.empty() && value == raw.text;
  return {value, is_as_sent ? "" : as_sent(raw)};
}

std::size_t StringParser::check(formats::RawValue raw, std::string& problem) {
  return raw.kind != Kind::other && is_plainly_within_limits(raw) ? raw.text.size()
                                                                  : parse(raw, problem).value.size();
}

bool StringParser::is_plainly_within_limits(formats::RawValue raw) const {
  if (raw.text.size() > kMaxValueSize / kMaxGrowth) return false;
  const bool may_hide_marks = raw.kind == Kind::other && raw.text.find("\\u") != std::string_view::npos;
  return !may_hide_marks && rewriter_.surely_accepts(raw.text);
}

bool StringParser::make_comparable(std::string_view& text, Rewriter& rewriter, std::size_t& room,
                                   std::string& problem) {
  const Rewriter::Result result = rewriter.rewrite(text);
  if (result == Rewriter::Result::too_many_marks) {
    problem = fmt::format("the text has more than {} combining marks in a row; remove them", kMaxMarksInARow);
    return false;
  }
  if (result == Rewriter::Result::done) {
    if (is_blank(text)) text = {};
    if (const std::size_t size = count_code_points(text); size <= room) {
      room -= size;
      return true;
    }
  }
  problem = fmt::format("the value has more than {} characters once normalised; cut it into several rows",
                        kMaxValueSize);
  return false;
}

std::string_view StringParser::as_sent(formats::RawValue raw) {
  if (raw.kind != Kind::text) return raw.text;
  original_.clear();
  if (gives_originals_) append_json_string(original_, raw.text);
  return original_;
}

struct ArrayReader::Buffers {
  std::string padded;
  simdjson::ondemand::parser parser;
};

ArrayReader::ArrayReader() : buffers_(std::make_unique<Buffers>()) {}
ArrayReader::~ArrayReader() = default;

bool ArrayReader::for_each_element(std::string_view json, std::string& problem,
                                   const std::function<bool(std::string_view)>& visit) {
  if (!json.starts_with('[')) {
    problem = fmt::format("this metric's value is a string or an array, not {}", excerpt(json));
    return false;
  }
  auto& [padded, parser] = *buffers_;
  padded.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  padded = json;
  simdjson::ondemand::document document = parser.iterate(padded, padded.capacity());
  std::size_t position = 0;
  for (simdjson::ondemand::value element : document.get_array()) {
    ++position;
    std::string_view token = trimmed(element.raw_json_token());
    if (token.starts_with('"')) {
      token = element.get_string();
    } else if (!std::ranges::all_of(token, [](char c) { return is_digit(c) || c == '-'; })) {
      problem = fmt::format(
          "an array holds strings and integers, but its element {} is {}; send it as a string", position,
          token == "["   ? "an array"
          : token == "{" ? "an object"
                         : excerpt(token));
      return false;
    }
    if (!visit(token)) return false;
  }
  return true;
}

}  // namespace nearjoin::index
