#include "client/cli/folders.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "client/cli/corpus_call.h"
#include "client/cli/decoding_memory.h"
#include "client/cli/folder_rows.h"
#include "client/cli/folder_verdicts.h"
#include "client/cli/hash_cache.h"
#include "client/cli/moving.h"
#include "engine/answers.h"
#include "engine/reading.h"
#include "index/metrics/registry.h"

namespace nearjoin::cli {
namespace {

using Paths = std::span<const std::string>;

// Whether the files that the paths stand for are themselves the rows: one is a folder, or a picture.
bool are_of_files(Paths paths) {
  return std::ranges::any_of(
      paths, [](const std::string& path) { return path != "-" && (is_folder(path) || is_picture(path)); });
}

void refuse_options_for_rows(const engine::Parameters& options) {
  for (const Option& option : engine::row_options()) {
    if (option.name != "charset" && options.text(option.name)) {
      refuse(
          fmt::format("in a folder each file is one row, so ⟦{}⟧ does not apply; to read the rows in its "
                      "files, name them, as in FOLDER/*.jsonl",
                      option.name));
    }
  }
}

// Each of its files would be dropped as a copy of itself.
void refuse_if_on_both_sides(Paths own, Paths against) {
  for (const std::string& folder : own) {
    std::error_code ignored;
    const auto is_same = [&](const std::string& other) {
      return std::filesystem::equivalent(folder, other, ignored);
    };
    if (is_folder(folder) && std::ranges::any_of(against, is_same))
      refuse(verbatim(folder) + " is the input, so ⟦against⟧ cannot name it too");
  }
}

// A test set that lies in a folder as tables would match nothing, and so be left in.
void refuse_tables(const std::vector<FileRow>& files) {
  const auto is_a_table = [](const FileRow& file) {
    const std::string_view name = std::string_view(file.path).substr(file.path.rfind('/') + 1);
    return std::ranges::any_of(std::array{".jsonl", ".ndjson", ".csv", ".tsv"}, [&](const char* ending) {
      return name.find(ending) != std::string_view::npos;
    });
  };
  if (files.empty() || 2 * std::ranges::count_if(files, is_a_table) < std::ssize(files)) return;
  refuse(
      fmt::format("{} would be one row, like each file in a folder; to read the rows in such files, name "
                  "them, as in FOLDER/*.jsonl",
                  verbatim(id_of(std::ranges::find_if(files, is_a_table)->path))));
}

void bound_decoding(const engine::Parameters& options) {
  if (const auto bytes = options.count_if_given("memory")) set_decoding_memory(*bytes);
}

Walk walk_for(Terminal& terminal, Walk::HardLinks hard_links = Walk::HardLinks::once) {
  Walk walk(terminal, hard_links);
  walk.avoid(cache_folder());
  return walk;
}

// Gives a verb the files of folders as rows. The second input is OTHER for join, and --against for dedup.
class FolderCall : public CorpusCall {
 public:
  FolderCall(const Arguments& arguments, std::array<Paths, 2> roots, Terminal& terminal,
             const QueryContext& progress)
      : CorpusCall(arguments, terminal, progress), roots_(roots) {
    inputs = options.text("against") || roots[1].empty() ? 1 : 2;
  }

  std::vector<engine::File> open_files(std::size_t input, const formats::InputOptions& given) override {
    if (are_of_files(roots_.at(input))) return rows_of(input, given);
    if (inputs == 2) return InputFiles(roots_.at(input), given, terminal_).files;
    return CorpusCall::open_files(input, given);
  }
  std::vector<engine::File> open_against(const formats::InputOptions& given) override {
    return are_of_files(roots_[1]) ? rows_of(1, given) : CorpusCall::open_against(given);
  }

  index::Settings settings;
  std::array<std::vector<FileRow>, 2> files;

 private:
  std::vector<engine::File> rows_of(std::size_t input, const formats::InputOptions& given) {
    Walk walk = walk_for(terminal_);
    walk.avoid(options.value("move_to"));
    // If one input lies inside the other, its files must not count as copies of themselves.
    for (const std::string& other : roots_.at(1 - input)) walk.avoid(other);
    settings = engine::JoinReading(*this).settings;
    FolderRows rows = read_rows(walk.files_of(roots_.at(input)), settings, given, terminal_);
    if (!are_of_files(roots_.at(1 - input)) && !roots_.at(1 - input).empty()) refuse_tables(rows.files);
    files.at(input) = std::move(rows.files);
    return {{roots_.at(input).front(), [source = rows.source] { return source; }}};
  }

  std::array<Paths, 2> roots_;
};

// Keeps dedup's list of the dropped rows, in place of printing it.
class DroppedFilesCall : public FolderCall {
 public:
  using FolderCall::FolderCall;

  formats::RowOutput begin_rows() override { return {buffer_}; }
  void sum_up(std::string_view /*summary*/) override { buffer_.drain(); }

  std::string dropped;

 private:
  formats::OutputBuffer buffer_{[this](std::string_view bytes) { dropped += bytes; }};
};

void finish_moving(const Moved& moved, std::string_view summary, Terminal& terminal) {
  terminal.finish(summary);
  if (moved.failed > 0)
    throw std::runtime_error(engine::counted(moved.failed, "file") + " could not be moved");
}

// For the outputs that speak of files, where the verb would speak of rows.
void dedup_files(const Arguments& arguments, std::array<Paths, 2> roots, Terminal& terminal,
                 const QueryContext& context) {
  const engine::Parameters& options = arguments.options;
  const auto bin = options.text("move_to");
  if (options.is_true("csv")) refuse("--csv is for --output dropped or groups");
  if (options.text("include")) refuse("'⟦include⟧' applies only with ⟦output=dropped⟧");
  if (bin) {
    for (const std::string& root : roots[0]) check_bin(*bin, root);
  }
  const Arguments for_dropped = arguments.with("output", "dropped");
  DroppedFilesCall call(for_dropped, roots, terminal, context);
  engine::dedup(call);

  const std::vector<FileRow>& files = call.files[0];
  const std::vector<Verdict> verdicts = verdicts_in(call.dropped, files, call.files[1]);
  const std::string summary =
      fmt::format("{}: {} kept, {} dropped", engine::counted(files.size(), "file"),
                  fmt::group_digits(files.size() - verdicts.size()), fmt::group_digits(verdicts.size()));
  if (options.value("output") == "report") {
    write_report(verdicts, files.size(), call.settings, options.value("charset"), terminal);
  } else if (bin) {
    std::vector<Move> moves;
    std::ranges::transform(verdicts, std::back_inserter(moves),
                           [](const Verdict& verdict) { return Move{verdict.file, verdict.partner}; });
    const Moved moved = move_to(*bin, moves, terminal);
    return finish_moving(moved, fmt::format("{}, {} moved", summary, fmt::group_digits(moved.count)),
                         terminal);
  } else {
    write_kept(verdicts, files, terminal);
  }
  terminal.finish(summary);
}

index::Settings settings_of_collection(const Remote& remote) {
  return index::settings_from_json(nlohmann::json::parse(fetch_settings(remote.options, remote.operands[0])));
}

void hash(const Arguments& arguments) {
  if (arguments.operands.empty()) refuse("give a picture or a folder");
  bound_decoding(arguments.options);
  Terminal terminal;
  const std::vector<FileRow> pictures = hash_pictures(
      walk_for(terminal, Walk::HardLinks::each).files_of(arguments.operands),
      picture_hash_named(arguments.options.value("metric")).value_or(formats::PictureHash::pdq), terminal);
  std::uint64_t broken = 0;
  for (const FileRow& file : pictures) {
    broken += file.is_broken ? 1 : 0;
    if (!file.is_broken) terminal.out().append(file.picture.hash + ' ' + line_of(file.path));
  }
  terminal.finish(engine::counted(pictures.size() - broken, "picture"));
  if (broken > 0) throw std::runtime_error(engine::counted(broken, "file") + " could not be hashed");
}

void restore_files(const Arguments& arguments) {
  Terminal terminal;
  const Moved moved = restore(arguments.operands[0], terminal);
  finish_moving(moved, engine::counted(moved.count, "file") + " moved back", terminal);
}

}  // namespace

bool run_on_files(const engine::Verb& verb, const Arguments& given) {
  const bool is_dedup = verb.name == "dedup";
  if (!is_dedup && verb.name != "join") return false;
  const engine::Parameters& options = given.options;
  const Sides sides = sides_of(given);
  const Paths own = sides.own;
  const auto roots =
      is_dedup ? std::array{own, Paths(sides.against)} : std::array{own.first(1), own.subspan(1)};
  const bool starts_with_files = are_of_files(roots[0]);
  const std::string output = options.value("output");
  if (options.text("move_to") && !starts_with_files) refuse("⟦move_to⟧ is for a folder");
  if (options.text("move_to") && options.text("output")) refuse("⟦move_to⟧ takes no ⟦output⟧");
  if (!starts_with_files && !are_of_files(roots[1])) return false;
  if (starts_with_files && options.text("output_dir"))
    refuse("⟦output_dir⟧ is for files of rows; a folder takes ⟦move_to⟧");
  if (starts_with_files && (roots[1].empty() || are_of_files(roots[1]))) refuse_options_for_rows(options);

  if (is_dedup) refuse_if_on_both_sides(roots[0], roots[1]);

  bound_decoding(options);
  const bool has_metric = options.text("metric") || options.text("rule") || options.text("like");
  const Arguments arguments = has_metric ? given : given.with("metric", "pdq");
  Terminal terminal;
  const QueryContext context{.progress = std::bind_front(&Terminal::progress, &terminal)};
  if (is_dedup && starts_with_files && (output == "kept" || output == "report")) {
    dedup_files(arguments, roots, terminal, context);
  } else {
    FolderCall call(arguments, roots, terminal, context);
    verb.run(call);
  }
  terminal.out().drain();
  return true;
}

bool attach_files(Remote& remote, Paths paths) {
  if (!are_of_files(paths)) return false;
  refuse_options_for_rows(remote.options);
  const index::Settings settings = settings_of_collection(remote);
  remote.attach(read_rows(walk_for(remote.terminal).files_of(paths), settings,
                          engine::input_options_from(remote.options), remote.terminal)
                    .source);
  return true;
}

std::string value_to_search(Remote& remote, const std::string& text) {
  const auto kind =
      is_picture(text) ? picture_hash_named(settings_of_collection(remote).metric->name) : std::nullopt;
  if (!kind) return text;
  const FileRow file =
      hash_pictures(walk_for(remote.terminal).files_of({&text, 1}), *kind, remote.terminal).at(0);
  if (file.is_broken) throw std::runtime_error("there is nothing to search for");
  return file.picture.value;
}

std::vector<Command> folder_commands() {
  using enum Option::Type;
  return {
      {.name = "hash",
       .summary = "Print the perceptual hash and the path of each picture",
       .examples = {"hash ~/Pictures > hashes.txt", "hash harbour.jpg --metric phash"},
       .operands = {{"PATH", "Pictures, or folders of them", Operand::Count::any}},
       .options = {{"metric", text, "The hash", "pdq", {"pdq", "phash"}},
                   {"threads", count, "By default all cores", "", {}, 1},
                   {"memory", count, "Such as 2GiB; by default half of what there is"}},
       .run = hash},
      {.name = "restore",
       .summary = "Move back the files that dedup --move-to has moved",
       .examples = {"restore ~/duplicates"},
       .operands = {{"DIR", "The folder that they were moved to"}},
       .run = restore_files},
  };
}

}  // namespace nearjoin::cli
