#include "server/http/form.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"

namespace nearjoin::server {
namespace {

constexpr std::size_t kMostParts = 64;
constexpr std::size_t kLongestBoundary = 70;
constexpr std::size_t kLongestHead = std::size_t{8} << 10;
constexpr std::size_t kWindowBytes = std::size_t{64} << 10;
constexpr std::string_view kLineEnd = "\r\n";

std::string text_at(const Spool& body, std::uint64_t offset, std::size_t most) {
  std::string text(most, '\0');
  text.resize(body.read_at(offset, text));
  return text;
}

// Returns where the next delimiter ends.
std::uint64_t skip_past(const Spool& body, std::uint64_t from, std::string_view delimiter) {
  for (; from < body.size(); from += kWindowBytes) {
    stop_if_cancelled();
    const std::size_t found = text_at(body, from, kWindowBytes + delimiter.size()).find(delimiter);
    if (found != std::string::npos) return from + found + delimiter.size();
  }
  refuse("the form ends before its last boundary");
}

// Reads the head that follows a delimiter.
FormPart part_at(const Spool& body, std::uint64_t offset) {
  const std::string text = text_at(body, offset, kLongestHead);
  const std::size_t end = text.find("\r\n\r\n");
  if (end == std::string::npos) refuse("a part of the form has no head, or one of over 8 KiB");
  if (!trimmed(std::string_view(text).substr(0, text.find(kLineEnd))).empty())
    refuse("a part of the form holds the form's boundary; choose another");
  FormPart part{.offset = offset + end + 2 * kLineEnd.size()};
  for (std::size_t at = text.find(kLineEnd); at < end;) {
    const std::size_t begin = at + kLineEnd.size();
    at = text.find(kLineEnd, begin);
    const std::string_view line = std::string_view(text).substr(begin, at - begin);
    const std::string name = ascii_lower(line.substr(0, line.find(':')));
    const std::string_view value = trimmed(line.substr(std::min(name.size() + 1, line.size())));
    if (name == "content-type") part.content_type = value;
    if (name == "content-disposition") {
      part.name = parameter_in(value, "name");
      part.file_name = parameter_in(value, "filename");
    }
    if (name == "content-transfer-encoding" && bare_value(value) != "binary" &&
        !bare_value(value).ends_with("bit"))
      refuse(fmt::format("a part of the form is encoded as {}; send its bytes as they are", excerpt(value)));
  }
  if (part.name.empty()) refuse("a part of the form has no name in its Content-Disposition");
  return part;
}

}  // namespace

std::string bare_value(std::string_view header) {
  return ascii_lower(header.substr(0, header.find_first_of("; \t")));
}

std::string parameter_in(std::string_view header, std::string_view name) {
  std::string parameter;
  bool is_quoted = false;
  for (std::size_t at = header.find(';'); at < header.size(); parameter.clear()) {
    while (++at < header.size() && (is_quoted || header[at] != ';')) {
      if (header[at] == '"') {
        is_quoted = !is_quoted;
      } else {
        parameter += header[at];
      }
    }
    const std::string_view whole = trimmed(parameter);
    if (ascii_lower(whole).starts_with(std::string(name) + '='))
      return std::string(whole.substr(name.size() + 1));
  }
  return {};
}

std::vector<FormPart> parts_of_form(const Spool& body, std::string_view content_type) {
  const std::string boundary = parameter_in(content_type, "boundary");
  if (boundary.empty() || boundary.size() > kLongestBoundary)
    refuse("the Content-Type of a form needs a boundary of 1 to 70 characters");
  const std::string first = "--" + boundary;
  const std::string delimiter = std::string(kLineEnd) + first;
  std::uint64_t at = text_at(body, 0, first.size()) == first ? first.size() : skip_past(body, 0, delimiter);
  std::vector<FormPart> parts;
  while (text_at(body, at, 2) != "--") {
    if (parts.size() == kMostParts) refuse(fmt::format("the form has over {} parts", kMostParts));
    FormPart& part = parts.emplace_back(part_at(body, at));
    // An empty part may share its line end with the delimiter.
    at = skip_past(body, part.offset - kLineEnd.size(), delimiter);
    part.size = std::max(at - delimiter.size(), part.offset) - part.offset;
  }
  return parts;
}

}  // namespace nearjoin::server
