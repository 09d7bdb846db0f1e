#include "formats/row/faults.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/bytes/window.h"

namespace nearjoin::formats {

void Faults::add(const RawRow& row) {
  constexpr std::size_t kMaxListed = 100;
  if (++count <= kMaxListed) listed.push_back({row.line, row.problem});
}

void Faults::refuse() const {
  std::string message = fmt::format("line {}: {}", listed.front().line, listed.front().message);
  if (count > 1) message += fmt::format(" ({} rows are bad)", count);
  throw Error(ErrorCode::bad_value, message, listed);
}

void check_id(const RawValue& id, std::string& problem) {
  if (id.kind == RawValue::Kind::real) {
    problem =
        fmt::format("the id {} is a floating-point number, which may have been rounded; send it as a string",
                    excerpt(id.text));
  } else if (id.kind == RawValue::Kind::other) {
    problem = "an id is a string or an integer, not " + excerpt(id.text);
  } else if (id.text.size() > kMaxIdBytes) {
    problem = fmt::format("the id has {} bytes; the limit is {}", id.text.size(), kMaxIdBytes);
  }
}

bool lacks_line_ends(const ReadAt& bytes) {
  Window window(bytes);
  const std::string_view first = window.peek_line().text;
  return !first.empty() && !is_line_end(first.back());
}

void refuse_flattened(Faults faults) {
  const std::string advice = newlines_lost();
  if (faults.listed.empty()) {
    faults.listed.push_back({1, advice});
  } else {
    faults.listed.front().message += "; " + advice;
  }
  faults.refuse();
}

}  // namespace nearjoin::formats
