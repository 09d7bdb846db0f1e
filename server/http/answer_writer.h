#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/http/response.h"

namespace nearjoin::server {

// Says how the client can tell where an answer's body ends.
enum class BodyEnd : std::uint8_t {
  length,      // the body is whole in the response, and Content-Length is its size
  last_chunk,  // a stream over HTTP/1.1
  close,       // a stream over HTTP/1.0
  none,        // there is no body, and no length to give
};

// Lays out one answer as the bytes to send. Beast's serializer cannot give any before the head is known.
class AnswerWriter {
 public:
  void add_head(const Response& response, bool speaks_1_1, bool keep_alive, BodyEnd end);
  void add_body(std::string_view bytes, std::string_view more = {});
  void finish();

  BodyEnd body_end() const { return end_; }

  std::string_view unsent() const { return unsent_; }
  void mark_sent() { unsent_.clear(); }
  std::size_t memory() const { return unsent_.capacity(); }

 private:
  std::string unsent_;
  BodyEnd end_ = BodyEnd::none;
};

}  // namespace nearjoin::server
