// The steps of index/join/map_reduce/steps.h as filters, from standard input to standard output.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "client/cli/command.h"
#include "client/cli/files.h"
#include "engine/answers.h"
#include "engine/reading.h"
#include "formats/bytes/charsets.h"
#include "formats/layouts.h"
#include "formats/table/cell_reader.h"
#include "index/join/map_reduce/steps.h"

namespace nearjoin::cli {
namespace {

constexpr std::uint64_t kMostReducers = 1 << 20;
constexpr std::string_view kOnlyUtf8 =
    "the text is not UTF-8, and a cluster reads no other; convert it with iconv";

// It stands before each parcel that the map step writes.
struct ParcelHead {
  std::uint32_t reducer;
  std::uint32_t rows;
  std::uint64_t bytes;
};

std::string contents_of(const std::string& path, Terminal& terminal) {
  const engine::Source file = open_file(path, {}, terminal);
  std::string bytes(file.size, 0);
  bytes.resize(file.bytes(0, bytes));
  return bytes;
}

// Adds the format of the file that --name names.
formats::InputOptions for_piece(formats::InputOptions reading, const engine::Parameters& options) {
  reading.format = format_of(options.value("name"), reading);
  return reading;
}

// Is false for JSON whose rows go by their position, which only a reader of the whole input knows.
bool rows_go_by_line(const index::Input& input) { return input.framing.content_type != "application/json"; }

// The `format` and `header` under which a later piece, put behind the file's lines up to that header, is read
// as in the whole, provided that no cell spans lines. It is null if the file's start does not settle that.
nlohmann::json layout_of_pieces(const formats::ReadAt& start, engine::JoinReading reading) try {
  const index::Input input = index::check_input(start, reading.settings, reading.options);
  if (input.rows.count == 0 || !rows_go_by_line(input)) return nullptr;
  const formats::Layout layout = formats::layout_of(start, reading.options, reading.settings.value_format());
  if (!layout.header)
    return {{"format", formats::is_json(layout.format) ? "ndjson" : "lines"}, {"header", nullptr}};

  // Without a header the rows set the width, and a backslash may continue a cell below its line.
  if (reading.options.header == formats::kNoHeader || reading.options.escape == formats::Escape::backslash)
    return nullptr;
  const char delimiter = layout.header->delimiter;
  if (delimiter != formats::kNoDelimiter &&
      std::string_view(",;\t|").find(delimiter) == std::string_view::npos)
    return nullptr;
  reading.options.header = layout.header->line;
  const auto named = formats::layout_of(start, reading.options, reading.settings.value_format()).header;
  if (!named || named->delimiter != delimiter) return nullptr;
  return {{"format", layout.format == formats::Format::tsv ? "tsv" : "csv"}, {"header", named->line}};
} catch (const Error&) {
  // The start may end within a row. If a row is bad, reading the whole will say so.
  return nullptr;
}

// Reads standard input. An engine cuts a file at the byte of LF, which is safe only in plain UTF-8.
formats::ReadAt read_piece(Terminal& terminal) {
  const engine::Source piece = open_file("-", {}, terminal);
  if (piece.gzip) throw Error(ErrorCode::bad_value, "the file is gzipped, so its name must end in .gz");
  formats::decode(piece.bytes, {},
                  [](std::string_view) { throw Error(ErrorCode::bad_value, std::string(kOnlyUtf8)); });
  return piece.bytes;
}

// A bad row is named by its line in the whole, of which standard input is a piece.
index::Input check_piece(const index::Settings& settings, formats::InputOptions reading,
                         const engine::Parameters& options, Terminal& terminal) try {
  // Another piece may show that a column's numbers have a decimal comma.
  if (options.is_true("part")) reading.doubted_columns = formats::kAllColumns;
  index::Input input =
      index::check_input(read_piece(terminal), settings, for_piece(std::move(reading), options));
  if (options.is_true("part") && !rows_go_by_line(input))
    throw Error(ErrorCode::bad_value,
                "JSON in several files or pieces must have a row a line; jq -c writes that");
  return input;
} catch (const Error& error) {
  if (error.rows().empty()) throw;
  const auto& [line, message] = error.rows().front();
  throw Error(error.code(),
              fmt::format("line {}: {}", options.count("lines_before") + line,
                          message.find("set ⟦charset") != std::string::npos ? kOnlyUtf8 : message));
}

void layout(const Arguments& arguments) {
  engine::JoinReading reading(arguments.options);
  reading.options = for_piece(reading.options, arguments.options);
  Terminal terminal;
  terminal.write(layout_of_pieces(open_file("-", {}, terminal).bytes, reading).dump() + "\n");
}

void sample(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const engine::JoinReading reading(options);
  Terminal terminal;
  const index::Input input = check_piece(reading.settings, reading.options, options, terminal);
  terminal.write(index::sample_rows(input.settings, input.rows, options.count("every")));
}

void plan(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const index::Settings settings = engine::settings_from(options);
  const std::uint64_t reducers = std::min(options.count("least_reducers"), kMostReducers);
  const index::JobOptions wanted{
      .rows = options.count("rows"),
      .across = options.value("inputs") == "2",
      .least_classes = static_cast<std::uint32_t>(reducers),
      .hot_rows = options.count_if_given("hot_rows").value_or(index::JobOptions{}.hot_rows)};
  Terminal terminal;
  terminal.write(index::job_to_json(index::plan_job(settings, contents_of("-", terminal), wanted)) + "\n");
}

void map(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const index::PieceStart start{options.count("lines_before"), options.value("input") == "2"};
  Terminal terminal;
  const index::Job job = index::job_from_json(contents_of(options.value("job"), terminal));
  if (start.in_second_input && !job.across) refuse("the job was planned for one input");
  formats::InputOptions reading = engine::input_options_from(options);
  reading.one_shot = true;
  // The sample step has raised any doubt about the hashes' digits.
  reading.encoding = reading.encoding.value_or(formats::Encoding::hex);
  const index::Input input = check_piece(job.settings, reading, options, terminal);
  index::map_rows(job, input.rows, start,
                  [&](std::uint32_t reducer, std::uint32_t rows, std::string_view parcel) {
                    const ParcelHead head{reducer, rows, parcel.size()};
                    terminal.out().append({reinterpret_cast<const char*>(&head), sizeof head});
                    terminal.out().append(parcel);
                  });
  terminal.out().drain();
}

void reduce(const Arguments& arguments) {
  const std::uint64_t reducer = std::min<std::uint64_t>(arguments.options.count("reducer"), UINT32_MAX);
  Terminal terminal;
  const index::Job job = index::job_from_json(contents_of(arguments.options.value("job"), terminal));
  index::reduce_rows(job, reducer, contents_of("-", terminal),
                     engine::stream_pairs({terminal.out(), /*csv=*/false}, job.settings));
  terminal.out().drain();
}

}  // namespace

Command map_reduce_command() {
  using enum Option::Type;
  const Options& settings = engine::settings_options();
  const Option job{.name = "job", .help = "The file that the plan step wrote", .required = true};
  const Options piece{{"lines_before", count, "Added to the number of each line of the piece"},
                      {"part", flag, "The input has further pieces"}};
  Options rows = engine::row_options() +
                 Options{{"name", text, "Of the piece's file, whose extension tells the format"}};
  std::erase_if(rows, [](const Option& option) { return option.name == "charset"; });
  return {
      .name = "map-reduce",
      .summary = "The steps of a join, for an engine such as Spark to run",
      .examples = {"map-reduce sample --radius 3 --every 30 < hashes.txt > sample",
                   "map-reduce plan --radius 3 --rows 1000000 --least-reducers 8 < sample > job.json",
                   "map-reduce map --job job.json < hashes.txt > parcels",
                   "map-reduce reduce --job job.json --reducer 5 < parcels-for-5"},
      .subcommands = {
          {.name = "layout",
           .summary =
               "Read a file's first lines, and write how to read its pieces, or null if it must not be cut",
           .options = settings + rows,
           .run = layout},
          {.name = "sample",
           .summary = "Check a piece of the input, and write a sample of it",
           .options =
               settings + rows + piece + Options{{"every", count, "Take about one row in N", "1", {}, 1}},
           .run = sample},
          {.name = "plan",
           .summary = "Read all the samples, and write the job",
           .options = settings +
                      Options{{"rows", count, "About how many rows there are", "", {}, 0, true},
                              {"inputs", text, "With two, only pairs across them count", "1", {"1", "2"}},
                              {"least_reducers", count, "A large job or a hot key gets more", "1", {}, 1},
                              {"hot_rows", count, "A key with up to so many rows is never split", "", {}, 1}},
           .run = plan},
          {.name = "map",
           .summary =
               "Read a piece of the input, and write parcels of rows, each after its reducer, its rows "
               "and its bytes as little-endian numbers of 4, 4 and 8 bytes",
           .options = rows + piece + Options{job, {"input", text, "Which input it is from", "1", {"1", "2"}}},
           .run = map},
          {.name = "reduce",
           .summary = "Read one reducer's parcels, without those numbers, and write its pairs",
           .options = {job, {"reducer", count, "Which one, counted from 0", "", {}, 0, true}},
           .run = reduce},
      }};
}

}  // namespace nearjoin::cli
