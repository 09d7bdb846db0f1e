#include "server/http/request_parser.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace nearjoin::server {
namespace {

namespace http = boost::beast::http;
using boost::beast::string_view;

// This also bounds a trailer, and the line before a chunk.
constexpr std::uint32_t kMaxHeadBytes = std::uint32_t{64} << 10;

[[noreturn]] void refuse(std::string_view cause) {
  throw Error(ErrorCode::bad_request, fmt::format("cannot read the request as HTTP/1.1: {}", cause));
}

// Whether it is HOST or HOST:PORT as RFC 3986 writes them, with a host that is not empty.
bool is_authority(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && std::ranges::all_of(text.substr(colon + 1), is_digit))
    text = text.substr(0, colon);
  if (text.starts_with('[') && text.ends_with(']')) {
    in6_addr ip{};
    return inet_pton(AF_INET6, std::string(text.substr(1, text.size() - 2)).c_str(), &ip) == 1;
  }
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-._~%!$&'()*+,;=").find(c) != std::string_view::npos;
  });
}

}  // namespace

RequestParser::RequestParser() {
  header_limit(kMaxHeadBytes);
  body_limit(boost::none);
}

std::size_t RequestParser::parse(std::string_view bytes) {
  return has_head_ ? parse_body(bytes) : parse_head(bytes);
}

std::string_view RequestParser::header(std::string_view name) const {
  const auto found = headers_.find(ascii_lower(name));
  return found == headers_.end() ? std::string_view() : found->second;
}

std::size_t RequestParser::parse_head(std::string_view bytes) {
  // Some clients send an empty line after a body.
  std::size_t used = got_some() ? 0 : std::min(bytes.find_first_not_of("\r\n"), bytes.size());
  Failure failure = http::error::need_more;
  if (used < bytes.size()) used += put(boost::asio::buffer(bytes.substr(used)), failure);

  // Beast's own limit starts anew with each call, so the head's bytes are counted here.
  const bool needs_more = failure == http::error::need_more;
  if (failure == http::error::header_limit ||
      head_bytes_ + (needs_more ? bytes.size() : used) > kMaxHeadBytes)
    refuse("its line and headers are over 64 KiB");
  head_bytes_ += used;
  if (needs_more) return used;
  if (failure) refuse(failure.message());

  check_transfer_coding();
  resolve_target();
  wants_keep_alive_ = keep_alive();  // This is read now, since Beast would let a trailer change it.
  has_head_ = true;
  return used;
}

std::size_t RequestParser::parse_body(std::string_view bytes) {
  Failure failure;
  std::size_t used = 0;
  while (!failure && !is_done() && used < bytes.size())
    used += put(boost::asio::buffer(bytes.substr(used)), failure);
  if (failure && failure != http::error::need_more) refuse("its chunked body has a " + failure.message());
  if (!is_done() && bytes.size() - used > kMaxHeadBytes)
    refuse("its body has a trailer, or a line before a chunk, of over 64 KiB");
  return used;
}

// Where a proxy and this server could disagree on the end of a body, the rest would pass for a request.
void RequestParser::check_transfer_coding() const {
  if (!headers_.contains("transfer-encoding")) return;
  if (!speaks_1_1_) refuse("HTTP/1.0 has no Transfer-Encoding; send Content-Length");
  if (content_length()) refuse("it has both Transfer-Encoding and Content-Length");
  const std::string codings = ascii_lower(header("Transfer-Encoding"));
  if (codings == "chunked") return;
  const std::string cause = fmt::format(
      "Transfer-Encoding {} is not supported; send chunked alone, and name gzip in Content-Encoding",
      excerpt(codings));
  if (chunked() && codings.ends_with("chunked")) throw UnknownCoding(ErrorCode::bad_request, cause);
  refuse(cause);
}

// A target may be a whole URL. This leaves only its path and query there, and moves its authority to Host.
void RequestParser::resolve_target() {
  if (!headers_.contains("host")) {
    if (speaks_1_1_) refuse("it has no Host header");
  } else if (!is_authority(header("Host"))) {
    refuse(fmt::format("the Host {} is not HOST or HOST:PORT", excerpt(header("Host"))));
  }
  if (target_.starts_with('/') || (target_ == "*" && method_ == "OPTIONS")) return;

  const std::string scheme = ascii_lower(target_.substr(0, target_.find("://") + 3));
  if (scheme != "http://" && scheme != "https://") refuse("its target is neither a path nor an http URL");
  const std::size_t path = std::min(target_.find_first_of("/?", scheme.size()), target_.size());
  const std::string authority = target_.substr(scheme.size(), path - scheme.size());
  if (!is_authority(authority)) refuse("the URL in its target must name HOST or HOST:PORT, and no user");
  headers_["host"] = authority;
  target_.erase(0, path);
  if (!target_.starts_with('/')) target_.insert(target_.begin(), '/');
}

void RequestParser::on_request_impl(http::verb, string_view method, string_view target, int version,
                                    Failure&) {
  method_ = method;
  target_ = target;
  speaks_1_1_ = version >= 11;
}

void RequestParser::on_field_impl(http::field field, string_view name, string_view value, Failure&) {
  if (has_head_) {
    trailer_bytes_ += name.size() + value.size() + std::string_view(":\r\n").size();
    if (trailer_bytes_ > kMaxHeadBytes) refuse("its body has a trailer of over 64 KiB");
    return;
  }
  const auto [known, is_new] = headers_.try_emplace(ascii_lower(name), value);
  if (is_new) return;
  if (field == http::field::host) refuse("it has more than one Host header");
  if (field != http::field::content_type && field != http::field::authorization) {
    known->second.append(", ").append(value);
  } else if (known->second != std::string_view(value)) {
    refuse(fmt::format("it has {} headers that differ", std::string_view(name)));
  }
}

void RequestParser::on_chunk_header_impl(std::uint64_t, string_view extensions, Failure&) {
  if (extensions.find('\n') != string_view::npos) refuse("its body has a line feed in a chunk extension");
  extension_bytes_ += extensions.size();
  if (extension_bytes_ > body_bytes_ + kMaxHeadBytes)
    refuse("its body's chunk extensions outweigh the data by over 64 KiB");
}

std::size_t RequestParser::on_body_impl(string_view bytes, Failure&) {
  body_.append(bytes);
  body_bytes_ += bytes.size();
  return bytes.size();
}

}  // namespace nearjoin::server
