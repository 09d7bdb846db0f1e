#include "server/http/answer_writer.h"

#include <fmt/chrono.h>

#include <boost/beast/http/status.hpp>
#include <ctime>
#include <iterator>

namespace nearjoin::server {

void AnswerWriter::add_head(const Response& response, bool speaks_1_1, bool keep_alive, BodyEnd end) {
  namespace http = boost::beast::http;
  const auto add_field = [&](std::string_view name, const auto& value) {
    fmt::format_to(std::back_inserter(unsent_), "{}: {}\r\n", name, value);
  };
  end_ = end;
  const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
  unsent_ += fmt::format("HTTP/1.{:d} {} {}\r\n", speaks_1_1, response.status, reason);
  add_field("Date", fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))));
  if (!keep_alive || !speaks_1_1) add_field("Connection", keep_alive ? "keep-alive" : "close");
  if (response.status != 204) add_field("Content-Type", response.content_type);
  if (end == BodyEnd::length) add_field("Content-Length", response.body.view().size());
  if (end == BodyEnd::last_chunk) add_field("Transfer-Encoding", "chunked");
  add_field("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers) add_field(name, value);
  unsent_ += "\r\n";
}

void AnswerWriter::add_body(std::string_view bytes, std::string_view more) {
  if (end_ != BodyEnd::last_chunk) {
    unsent_.append(bytes).append(more);
  } else if (const std::size_t size = bytes.size() + more.size(); size > 0) {
    // Without room for the framing of this chunk and of the last, the string would double.
    constexpr std::size_t kFraming = 32;
    unsent_.reserve(unsent_.size() + size + kFraming);
    unsent_.append(fmt::format("{:x}\r\n", size)).append(bytes).append(more).append("\r\n");
  }
}

void AnswerWriter::finish() {
  if (end_ == BodyEnd::last_chunk) unsent_ += "0\r\n\r\n";
}

}  // namespace nearjoin::server
