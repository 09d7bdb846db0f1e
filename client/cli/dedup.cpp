#include <fmt/format.h>

#include "client/cli/commands.h"
#include "client/cli/input_file.h"
#include "client/cli/options.h"
#include "index/output/join_answers.h"

namespace nearjoin::cli {
namespace {

std::string write_groups(OneShot& join, RowOutput output) {
  const GroupSink write = stream_groups(output);
  std::uint64_t groups = 0;
  std::uint64_t members = 0;
  join.groups([&](std::string_view id, std::uint64_t position, std::uint64_t size) {
    write(id, position, size);
    groups += position == 0 ? 1 : 0;
    ++members;
  });
  return fmt::format("{} with {}", counted(groups, "group"), counted(members, "row"));
}

void dedup(const Arguments& arguments) {
  const Parameters& options = arguments.options;
  const std::string_view wanted = options.choice("output", {"kept", "dropped", "groups"});
  const bool csv = options.is_true("csv");
  JoinInput reading(options, input_options_from(options));
  reading.options.keep_sources = wanted == "kept";

  Terminal terminal;
  const Input input = InputFile(arguments.operands[0], options, terminal).check(reading);
  if (csv && wanted == "kept" && !input.framing.content_type.starts_with("text/csv"))
    refuse_usage("kept rows come out as they went in, so --csv is for --output dropped and --output groups");

  terminal.stage("comparing");
  const auto join =
      join_in_memory(input.settings, input.rows, [] {}, std::bind_front(&Terminal::progress, &terminal));
  const RowOutput output{terminal.out(), csv};
  std::string found;
  if (wanted == "groups") {
    found = write_groups(*join, output);
  } else {
    const std::uint64_t dropped = wanted == "kept" ? write_kept(*join, input.framing, terminal.out())
                                                   : write_dropped(*join, input.settings.metric, output);
    found = fmt::format("{} kept, {} dropped", fmt::group_digits(input.rows.count - dropped),
                        fmt::group_digits(dropped));
  }
  terminal.finish(fmt::format("{}: {}", counted(input.rows.count, "row"), found));
}

}  // namespace

Command dedup_command() {
  return {
      .name = "dedup",
      .summary = "Print a file without the rows that match an earlier kept row",
      .examples = R"(  nearjoin dedup hashes.txt --radius 4 > unique.txt
  nearjoin dedup people.csv --value-field name,city --metric osa --radius 2 --ignore case --output groups
  nearjoin dedup pages.jsonl.gz --value-field text --metric jaccard --tokens words:3 --similarity 0.8)",
      .operands = {kFileOperand},
      .options =
          settings_options() + row_options() +
          Options{{"output", "WHAT", "kept (the default), dropped or groups"}, kCsvOption, kThreadsOption},
      .run = dedup};
}

}  // namespace nearjoin::cli
