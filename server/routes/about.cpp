#include "index/output/json_writer.h"
#include "server/embedded.h"
#include "server/routes/handlers.h"

namespace nearjoin {

void get_health(const Call& call) {
  JsonWriter json(call.response.body);
  json.begin_object().key("status").text("ok").key("version").text(program_version()).end_object().end_line();
}

void get_openapi(const Call& call) {
  call.response.content_type = "application/yaml";
  call.response.body.append(openapi_yaml());
}

}  // namespace nearjoin
