// The subcommands on whole collections.

#include <nlohmann/json.hpp>

#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/remote.h"
#include "index/metrics/registry.h"

namespace nearjoin::cli {
namespace {

void create(const Arguments& arguments) {
  const index::Settings settings = index::settings_from_json(engine::settings_json_from(arguments.options));
  client::Request request = request_to(arguments, "PUT");
  request.body = client::Body::text(index::settings_to_json(settings).dump());
  relay(arguments, request);
}

}  // namespace

Command create_command() {
  return {.name = "create",
          .summary = "Make a collection on the server",
          .examples = R"(  nearjoin create photos --bits 256 --radius 31
  nearjoin create people --metric osa --radius 2 --ignore case,accents
  nearjoin create follows --metric none)",
          .operands = {kNameOperand},
          .options = settings_options() + server_options(),
          .run = create};
}

Command drop_command() {
  return {.name = "drop",
          .summary = "Delete a collection and all its records",
          .examples = "  nearjoin drop photos",
          .operands = {kNameOperand},
          .options = server_options(),
          .run = [](const Arguments& arguments) { relay(arguments, request_to(arguments, "DELETE")); }};
}

Command list_command() {
  return {.name = "list",
          .summary = "Print the collections, with their settings and sizes",
          .examples = "  nearjoin list --url https://localhost:7411 --ca-file server.crt",
          .options = server_options(),
          .run = [](const Arguments& arguments) { relay(arguments, {.path = {"v1", "collections"}}); }};
}

Command backup_command() {
  return {.name = "backup",
          .summary = "Have the server make a backup in its data folder",
          .examples = "  nearjoin backup",
          .options = server_options(),
          .run = [](const Arguments& arguments) {
            relay(arguments, {.method = "POST", .path = {"v1", "backups"}});
          }};
}

}  // namespace nearjoin::cli
