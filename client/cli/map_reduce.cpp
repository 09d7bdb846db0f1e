// The steps of index/join/map_reduce/steps.h as filters, from standard input to standard output.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "client/cli/commands.h"
#include "client/cli/input_file.h"
#include "client/cli/options.h"
#include "engine/input_pieces.h"
#include "engine/join_answers.h"
#include "formats/bytes/charsets.h"
#include "index/join/map_reduce/steps.h"
#include "index/model/values.h"

namespace nearjoin::cli {
namespace {

constexpr std::uint64_t kMostReducers = 1 << 20;
constexpr std::string_view kOnlyUtf8 =
    "the text is not UTF-8, and a cluster reads no other; convert it with iconv";

// Before each parcel that the map step writes.
struct ParcelHead {
  std::uint32_t reducer;
  std::uint32_t rows;
  std::uint64_t bytes;
};

std::uint64_t required_count(const engine::Parameters& options, std::string_view name) {
  const std::optional<std::uint64_t> count = options.count(name);
  if (!count) refuse_usage(fmt::format("--{} is required", name));
  return *count;
}

std::string contents_of(const std::string& path, Terminal& terminal) {
  const InputFile file(path, {}, terminal);
  std::string bytes(file.size(), 0);
  bytes.resize(file.bytes()(0, bytes));
  return bytes;
}

index::Job job_from(const engine::Parameters& options, Terminal& terminal) {
  const std::optional<std::string> path = options.text("job");
  if (!path) refuse_usage("--job is required");
  return index::job_from_json(contents_of(*path, terminal));
}

// The options for a piece of the file that --name names.
formats::InputOptions piece_options(const engine::Parameters& options) {
  formats::InputOptions reading = engine::input_options_from(options);
  reading.format = format_of(options.text("name").value_or(""), reading);
  return reading;
}

// Standard input. An engine cuts a file at the byte of LF, which only plain UTF-8 is sure to bear.
formats::ReadAt read_piece(Terminal& terminal) {
  const InputFile piece("-", {}, terminal);
  if (piece.is_gzip()) throw Error(ErrorCode::bad_value, "the file is gzipped, so its name must end in .gz");
  formats::decode(piece.bytes(), {},
                  [](std::string_view) { throw Error(ErrorCode::bad_value, std::string(kOnlyUtf8)); });
  return piece.bytes();
}

// A bad row is named by its line in the whole, of which standard input is a piece.
index::Input check_piece(const index::Settings& settings, const formats::InputOptions& reading,
                         const engine::Parameters& options, Terminal& terminal) try {
  index::Input input = index::check_input(read_piece(terminal), settings, reading);
  if (options.is_true("part") && !engine::rows_go_by_line(input))
    throw Error(ErrorCode::bad_value,
                "JSON in several files or pieces must have a row a line; jq -c writes that");
  return input;
} catch (const Error& error) {
  if (error.rows().empty()) throw;
  const auto& [line, message] = error.rows().front();
  throw Error(error.code(),
              fmt::format("line {}: {}", options.count("lines_before").value_or(0) + line,
                          message.find("set charset") != std::string::npos ? kOnlyUtf8 : message));
}

void layout(const Arguments& arguments) {
  const engine::JoinInput reading(arguments.options, piece_options(arguments.options));
  Terminal terminal;
  terminal.write(engine::layout_of_pieces(InputFile("-", {}, terminal).bytes(), reading).dump() + "\n");
}

void sample(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const engine::JoinInput reading(options, piece_options(options));
  const std::uint64_t every = options.count("every", 1).value_or(1);
  Terminal terminal;
  const index::Input input = check_piece(reading.settings, reading.options, options, terminal);
  terminal.write(index::sample_rows(input.settings, input.rows, every));
}

void plan(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const index::Settings settings = engine::settings_from(options, index::Settings{}.bits);
  const std::uint64_t reducers = std::min(options.count("least_reducers", 1).value_or(1), kMostReducers);
  const index::JobOptions wanted{
      .rows = required_count(options, "rows"),
      .across = options.choice("inputs", {"1", "2"}) == "2",
      .least_classes = static_cast<std::uint32_t>(reducers),
      .hot_rows = options.count("hot_rows", 1).value_or(index::JobOptions{}.hot_rows)};
  Terminal terminal;
  terminal.write(index::job_to_json(index::plan_job(settings, contents_of("-", terminal), wanted)) + "\n");
}

void map(const Arguments& arguments) {
  const engine::Parameters& options = arguments.options;
  const index::PieceStart start{options.count("lines_before").value_or(0),
                                options.choice("input", {"1", "2"}) == "2"};
  Terminal terminal;
  const index::Job job = job_from(options, terminal);
  if (start.in_second_input && !job.across) refuse_usage("the job was planned for one input");
  formats::InputOptions reading = piece_options(options);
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
  const std::uint64_t reducer =
      std::min<std::uint64_t>(required_count(arguments.options, "reducer"), UINT32_MAX);
  Terminal terminal;
  const index::Job job = job_from(arguments.options, terminal);
  index::reduce_rows(job, reducer, contents_of("-", terminal),
                     engine::stream_pairs({terminal.out(), /*csv=*/false}, job.settings.metric));
  terminal.out().drain();
}

}  // namespace

Command map_reduce_command() {
  const Option job{"job", "FILE", "What the plan step wrote"};
  const Option lines_before{"lines_before", "N", "Added to the number of each line of the piece"};
  const Option part{"part", "", "The input has further pieces"};
  Options rows =
      row_options() + Options{{"name", "NAME", "Of the piece's file, whose extension tells the format"}};
  std::erase_if(rows, [](const Option& option) { return option.name == "charset"; });
  return {
      .name = "map-reduce",
      .summary = "The steps of a join, for an engine such as Spark to run",
      .examples = R"(  nearjoin map-reduce sample --radius 3 --every 30 < hashes.txt > sample
  nearjoin map-reduce plan --radius 3 --rows 1000000 --least-reducers 8 < sample > job.json
  nearjoin map-reduce map --job job.json < hashes.txt > parcels
  nearjoin map-reduce reduce --job job.json --reducer 5 < parcels-for-5)",
      .subcommands = {
          {.name = "layout",
           .summary =
               "Read a file's first lines, and write how to read its pieces, or null if it must not be cut",
           .options = settings_options() + rows,
           .run = layout},
          {.name = "sample",
           .summary = "Check a piece of the input, and write a sample of it",
           .options = settings_options() + rows +
                      Options{{"every", "N", "Take about one row in N"}, lines_before, part},
           .run = sample},
          {.name = "plan",
           .summary = "Read all the samples, and write the job",
           .options = settings_options() +
                      Options{{"rows", "N", "About how many rows there are"},
                              {"inputs", "N", "1 (the default), or 2 for the pairs across two inputs"},
                              {"least_reducers", "N", "A large job or a hot key gets more"},
                              {"hot_rows", "N", "A key with up to so many rows is never split"}},
           .run = plan},
          {.name = "map",
           .summary =
               "Read a piece of the input, and write parcels of rows, each after its reducer, its rows "
               "and its bytes as little-endian numbers of 4, 4 and 8 bytes",
           .options = rows + Options{job, {"input", "N", "1 (the default) or 2"}, lines_before, part},
           .run = map},
          {.name = "reduce",
           .summary = "Read one reducer's parcels, without those numbers, and write its pairs",
           .options = {job, {"reducer", "N", "From 0"}},
           .run = reduce},
      }};
}

}  // namespace nearjoin::cli
