#include "formats/write/json_writer.h"
#include "server/embedded.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {

void get_health(const Call& call) {
  formats::JsonWriter json(call.response.body);
  json.begin_object().key("status");
  try {
    call.database.check_writable();
    json.text("ok").key("version").text(program_version());
  } catch (const Error& failure) {
    call.response.status = 503;
    json.text("read_only").key("version").text(program_version()).key("error").begin_object();
    json.key("code").text(failure.code() == ErrorCode::disk_full ? "disk_full" : "internal");
    json.key("message").text(failure.what()).end_object();
  }
  json.end_object().end_line();
}

void get_openapi(const Call& call) {
  call.response.content_type = "application/yaml";
  call.response.body.append(openapi_yaml());
}

}  // namespace nearjoin::server
