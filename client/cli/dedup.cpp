#include <fmt/format.h>

#include "client/cli/commands.h"
#include "client/cli/input_file.h"
#include "client/cli/options.h"
#include "engine/dropped_records.h"
#include "engine/join_answers.h"
#include "index/model/values.h"

namespace nearjoin::cli {
namespace {

std::string write_groups(index::OneShot& join, formats::RowOutput output) {
  const index::GroupSink write = engine::stream_groups(output);
  std::uint64_t groups = 0;
  std::uint64_t members = 0;
  join.groups([&](std::string_view id, std::uint64_t position, std::uint64_t size) {
    write(id, position, size);
    groups += position == 0 ? 1 : 0;
    ++members;
  });
  return fmt::format("{} with {}", counted(groups, "group"), counted(members, "row"));
}

engine::Scratch scratch_in_memory() {
  const auto held = std::make_shared<std::string>();
  return {[held](std::string_view bytes) { held->append(bytes); },
          [held](std::uint64_t offset, std::span<char> out) {
            return held->copy(out.data(), out.size(), offset);
          }};
}

void dedup(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const std::string_view wanted = options.choice("output", {"kept", "dropped", "groups"});
  const bool csv = options.is_true("csv");
  const std::optional<engine::Include> include = engine::include_for(wanted, options);
  engine::JoinInput reading(options, engine::input_options_from(options));
  reading.options.keep_sources = wanted == "kept";
  reading.options.keep_originals = include.has_value();

  Terminal terminal;
  index::Input input = InputFile(arguments.operands[0], options, terminal).check(reading);
  // A terminal shows UTF-8, and only in that can control characters be told from text.
  if (terminal.prints_to_screen()) input.framing.charset.clear();
  if (csv && wanted == "kept" && !input.framing.content_type.starts_with("text/csv"))
    refuse_usage("kept rows come out as they went in, so --csv is for --output dropped and --output groups");

  terminal.stage("comparing");
  const engine::MakeJoin join_of = [&](const formats::RowSet& rows) {
    return index::join_in_memory(input.settings, rows,
                                 {.progress = std::bind_front(&Terminal::progress, &terminal)});
  };
  const formats::RowOutput output{terminal.out(), csv};
  const auto write_rows = [&] {
    if (wanted == "kept") return engine::write_kept(*join_of(input.rows), input.framing, terminal.out());
    if (include) return engine::write_dropped_records(input, *include, join_of, scratch_in_memory(), output);
    return engine::write_dropped(*join_of(input.rows), input.settings.metric, output);
  };
  std::string found;
  if (wanted == "groups") {
    found = write_groups(*join_of(input.rows), output);
  } else {
    const std::uint64_t dropped = write_rows();
    found = fmt::format("{} kept, {} dropped", fmt::group_digits(input.rows.count - dropped),
                        fmt::group_digits(dropped));
  }
  terminal.finish(fmt::format("{}: {}", counted(input.rows.count, "row"), found));
}

}  // namespace

Command dedup_command() {
  return {.name = "dedup",
          .summary = "Print a file without the rows that match an earlier kept row",
          .examples = R"(  nearjoin dedup hashes.txt --radius 4 > unique.txt
  nearjoin dedup people.csv --value-field name,city --metric osa --radius 2 --ignore case --output groups
  nearjoin dedup pages.jsonl.gz --value-field text --metric jaccard --tokens words:3 --similarity 0.8)",
          .operands = {kFileOperand},
          .options = settings_options() + row_options() +
                     Options{{"output", "WHAT", "kept (the default), dropped or groups"},
                             {"include", "LIST",
                              "Add value, meta or value,meta to each dropped row, and the kept row too"},
                             kCsvOption,
                             kThreadsOption},
          .run = dedup};
}

}  // namespace nearjoin::cli
