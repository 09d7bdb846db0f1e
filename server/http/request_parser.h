#pragma once

#include <boost/beast/http/basic_parser.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/error.h"

namespace nearjoin::server {

// The request has a transfer coding that we lack, for which RFC 9112 wants the status 501 and not 400.
struct UnknownCoding : Error {
  using Error::Error;
};

// Reads one request as RFC 9112 says. Beast knows the syntax; this adds the limits, and the rules for the
// target, the host and the body's length. Trailers and chunk extensions are dropped.
class RequestParser : private boost::beast::http::basic_parser<true> {
 public:
  RequestParser();

  // Returns how many of the bytes it has used; offer the rest again with those that follow. It pauses at the
  // end of the head. Throws bad_request, after which the connection can carry no other request.
  std::size_t parse(std::string_view bytes);

  bool has_begun() const { return got_some(); }
  bool has_head() const { return has_head_; }
  bool is_whole() const { return has_head_ && is_done(); }

  const std::string& method() const { return method_; }
  bool speaks_1_1() const { return speaks_1_1_; }

  // These may be called once the head is complete.
  const std::string& target() const { return target_; }  // a path with its query, or the * of OPTIONS
  std::string_view header(std::string_view name) const;  // empty if absent; repeats are joined by commas
  std::uint64_t announced_length() const { return content_length().value_or(0); }
  bool wants_keep_alive() const { return wants_keep_alive_; }

  // Says about how much memory the head takes so far, with the copies that the router makes of its target.
  std::uint64_t head_memory() const { return 3 * head_bytes_ + 128 * headers_.size(); }

  // Holds what has been parsed of the body since the caller last cleared it.
  std::string& body() { return body_; }

 private:
  using Failure = boost::system::error_code;

  std::size_t parse_head(std::string_view bytes);
  std::size_t parse_body(std::string_view bytes);
  void check_transfer_coding() const;
  void resolve_target();

  void on_request_impl(boost::beast::http::verb, boost::beast::string_view method,
                       boost::beast::string_view target, int version, Failure&) override;
  void on_field_impl(boost::beast::http::field field, boost::beast::string_view name,
                     boost::beast::string_view value, Failure&) override;
  void on_chunk_header_impl(std::uint64_t, boost::beast::string_view extensions, Failure&) override;
  std::size_t on_body_impl(boost::beast::string_view bytes, Failure&) override;
  std::size_t on_chunk_body_impl(std::uint64_t, boost::beast::string_view bytes, Failure& failure) override {
    return on_body_impl(bytes, failure);
  }
  void on_response_impl(int, boost::beast::string_view, int, Failure&) override {}
  void on_header_impl(Failure&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Failure&) override {}
  void on_finish_impl(Failure&) override {}

  std::string method_;
  std::string target_;
  std::map<std::string, std::string> headers_;  // by their names in lower case
  std::string body_;
  std::uint64_t head_bytes_ = 0;
  std::uint64_t body_bytes_ = 0;
  std::uint64_t extension_bytes_ = 0;
  std::uint64_t trailer_bytes_ = 0;
  bool speaks_1_1_ = true;
  bool has_head_ = false;
  bool wants_keep_alive_ = false;
};

}  // namespace nearjoin::server
