#include "server/routes/pages.h"

#include <algorithm>

#include "base/text.h"
#include "formats/write/json_writer.h"
#include "server/http/failure.h"
#include "server/routes/embedded.h"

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

}  // namespace

void send_health(const storage::Database& database, Response& response) {
  formats::JsonWriter json(response.body);
  json.begin_object().key("status");
  try {
    database.check_writable();
    json.text("ok").key("version").text(program_version());
  } catch (const Error& failure) {
    response.status = 503;
    json.text("read_only").key("version").text(program_version()).key("error").begin_object();
    json.key("code").text(failure.code() == ErrorCode::disk_full ? "disk_full" : "internal");
    json.key("message").text(worded(failure.draft(), http_wording())).end_object();
  }
  json.end_object().end_line();
}

void send_access(bool may_write, Response& response) {
  formats::JsonWriter(response.body).begin_object().key("write").boolean(may_write).end_object().end_line();
}

void send_openapi(Response& response) {
  response.content_type = "application/yaml";
  response.body.append(openapi_yaml());
}

void send_console_file(std::string_view name, Response& response) {
  const std::span<const EmbeddedFile> files = console_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw Error(ErrorCode::not_found, "the console has no file " + excerpt(name));
  response.content_type = type_of(name);
  response.headers.emplace_back("Content-Security-Policy", kPolicy);
  response.headers.emplace_back("Cache-Control", "no-cache");
  response.body.append(file->text);
}

}  // namespace nearjoin::server
