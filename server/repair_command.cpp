#include "server/repair_command.h"

#include <fmt/format.h>

#include "storage/repair/repair.h"

namespace nearjoin::server {
namespace {

void print(const storage::CollectionReport& report, std::string_view outcome) {
  fmt::print("{}: {} records, {} links: {}\n", report.name, report.records, report.links, outcome);
  std::fflush(stdout);
}

}  // namespace

void maintain(const Flags& flags) {
  const storage::DatabaseOptions options{.folder = flags.data, .memory = flags.memory};
  if (flags.reindex)
    storage::reindex_folder(options,
                            [](const storage::CollectionReport& report) { print(report, "reindexed"); });
  if (!flags.check) return;
  bool is_sound = true;
  storage::check_folder(options, [&](const storage::CollectionReport& report) {
    is_sound &= report.faults.empty();
    print(report, report.faults.empty() ? "ok" : fmt::format("{}", fmt::join(report.faults, "; ")));
  });
  if (!is_sound)
    throw Error(ErrorCode::internal, "the derived data does not match the records; --reindex rebuilds it");
  fmt::print("{} is sound\n", flags.data);
}

}  // namespace nearjoin::server
