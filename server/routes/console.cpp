#include <algorithm>

#include "base/text.h"
#include "server/embedded.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

// The page may load and call only this server, be framed by nobody, and never turn a string into markup.
constexpr std::string_view kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

void send_file(std::string_view name, Response& response) {
  const std::span<const EmbeddedFile> files = console_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw Error(ErrorCode::not_found, "the console has no file " + excerpt(name));
  response.content_type = type_of(name);
  response.headers.emplace_back("Content-Security-Policy", kPolicy);
  response.headers.emplace_back("Cache-Control", "no-cache");
  response.body.append(file->text);
}

}  // namespace

void get_console(const Call& call) { send_file("index.html", call.response); }

void get_console_file(const Call& call) { send_file(call.name, call.response); }

}  // namespace nearjoin::server
