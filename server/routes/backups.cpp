#include "storage/backups.h"

#include "formats/write/json_writer.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

formats::JsonWriter& write_backup(formats::JsonWriter& json, const storage::Backup& backup) {
  json.begin_object().key("name").text(backup.name).key("path").text(backup.path.string());
  return json.key("bytes").number(backup.bytes).end_object();
}

}  // namespace

void make_backup(const Call& call) {
  formats::JsonWriter json(call.response.body);
  write_backup(json, call.database.backups().make()).end_line();
  call.response.status = 201;
}

void list_backups(const Call& call) {
  formats::JsonWriter json(call.response.body);
  json.begin_object().key("backups").begin_array();
  for (const storage::Backup& backup : call.database.backups().list()) write_backup(json, backup);
  json.end_array().end_object().end_line();
}

void delete_backup(const Call& call) {
  call.database.backups().remove(call.name);
  call.response.status = 204;
}

}  // namespace nearjoin::server
