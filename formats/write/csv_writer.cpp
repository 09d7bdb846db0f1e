#include "formats/write/csv_writer.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/row/export_guard.h"

namespace nearjoin::formats {
namespace {

constexpr std::string_view kRowEnd = "\r\n";
// With the separators that a spreadsheet may assume in place of the comma.
constexpr std::string_view kNeedQuotes = "\",;\t\r\n";

void append_in_quotes(OutputBuffer& out, char c) {
  if (c == '"') out.push_back(c);
  out.push_back(c);
}

}  // namespace

CsvWriter::CsvWriter(OutputBuffer& out, std::span<const std::string_view> columns) : out_(out) {
  out_.append(fmt::format("{}{}", fmt::join(columns, ","), kRowEnd));
}

void CsvWriter::write(std::string_view ndjson) {
  for (const char c : ndjson) {
    if (c == '"' && !escaped_) in_string_ = !in_string_;
    escaped_ = c == '\\' && !escaped_;
    if (depth_ > 1) {
      take_nested(c);
    } else if (depth_ == 1) {
      take_in_row(c);
    } else if (c == '{') {
      depth_ = 1;
    }
  }
}

void CsvWriter::take_in_row(char c) {
  switch (in_string_ ? '"' : c) {
    case ':':
      is_value_ = scalar_ == R"("value")";
      scalar_.clear();
      break;
    case ',':
      write_scalar();
      out_.push_back(',');
      break;
    case '}':
      write_scalar();
      out_.append(kRowEnd);
      depth_ = 0;
      break;
    case '[':
    case '{':
      out_.push_back('"');
      take_nested(c);
      break;
    default:
      scalar_.push_back(c);
  }
}

void CsvWriter::take_nested(char c) {
  append_in_quotes(out_, c);
  if (in_string_) return;
  if (c == '[' || c == '{') ++depth_;
  if (c == ']' || c == '}') --depth_;
  if (depth_ == 1) out_.push_back('"');
}

void CsvWriter::write_scalar() {
  if (!scalar_.starts_with('"')) {
    if (scalar_ != "null") out_.append(scalar_);
  } else if (scalar_.find('\\') == std::string::npos) {
    write_text(std::string_view(scalar_).substr(1, scalar_.size() - 2));
  } else {
    write_text(nlohmann::json::parse(scalar_).get<std::string>());
  }
  scalar_.clear();
}

void CsvWriter::write_text(std::string_view text) {
  const bool quoted = text.find_first_of(kNeedQuotes) != std::string_view::npos ||
                      text != fully_trimmed(without_mark(text)) || (is_value_ && text.empty());
  if (quoted) out_.push_back('"');
  if (needs_guard(text, is_value_)) out_.push_back(kGuard);
  for (const char c : text) append_in_quotes(out_, c);
  if (quoted) out_.push_back('"');
}

}  // namespace nearjoin::formats
