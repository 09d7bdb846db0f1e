#include "server/repair_command.h"

#include <fmt/format.h>

#include "storage/repair/repair.h"

namespace nearjoin {
namespace {

void print(const CollectionReport& report, std::string_view outcome) {
  fmt::print("{}: {} records, {} links: {}\n", report.name, report.records, report.links, outcome);
  std::fflush(stdout);
}

}  // namespace

void maintain(const Flags& flags) {
  const DatabaseOptions options{.folder = flags.data, .memory = flags.memory};
  if (flags.reindex)
    reindex_folder(options, [](const CollectionReport& report) { print(report, "reindexed"); });
  if (!flags.check) return;
  bool is_sound = true;
  check_folder(options, [&](const CollectionReport& report) {
    is_sound &= report.faults.empty();
    print(report, report.faults.empty() ? "ok" : fmt::format("{}", fmt::join(report.faults, "; ")));
  });
  if (!is_sound)
    throw Error(ErrorCode::internal, "the derived data does not match the records; --reindex rebuilds it");
  fmt::print("{} is sound\n", flags.data);
}

}  // namespace nearjoin
