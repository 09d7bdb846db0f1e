// The subcommands that run a verb in this process, on files.

#include "client/cli/corpus_call.h"
#include "client/cli/folders.h"

namespace nearjoin::cli {
namespace {

void check_usage(const Arguments& arguments, bool is_dedup) {
  if (arguments.options.text("output") == "cost" && arguments.options.is_true("csv"))
    refuse("--output cost takes no --csv");
  if (arguments.options.count_if_given("memory").value_or(kLeastMemory) < kLeastMemory)
    refuse("--memory: " + arguments.options.value("memory") + " bytes is too little; give at least 16MiB");
  const Sides sides = sides_of(arguments);
  if (std::ranges::count(sides.own, "-") + std::ranges::count(sides.against, "-") > 1)
    refuse("only one of the files can be standard input");
  const bool has_other = is_dedup ? !sides.against.empty() : arguments.operands.size() > 1;
  for (const Option& option : engine::other_options()) {
    if (arguments.options.text(option.name) && !has_other)
      refuse("the options that start with --other- read a second file, and there is none");
  }
}

// Completes a command from the verb of its name. Its options so far are those that only the command has.
Command local(Command command) {
  const engine::Verb& verb = engine::verb_named(command.name);
  command.summary = verb.summary;
  command.options = verb.options + command.options;
  command.run = [&verb](const Arguments& arguments) {
    const bool is_dedup = verb.name == "dedup";
    check_usage(arguments, is_dedup);
    if (run_on_files(verb, arguments)) return;
    Terminal terminal;
    const QueryContext context{.progress = std::bind_front(&Terminal::progress, &terminal)};
    const std::unique_ptr<LocalCall> call = is_dedup
                                                ? std::make_unique<CorpusCall>(arguments, terminal, context)
                                                : std::make_unique<LocalCall>(arguments, terminal, context);
    verb.run(*call);
    terminal.out().drain();
  };
  return command;
}

}  // namespace

std::vector<Command> local_commands() {
  // The program applies `threads` before the subcommand runs. The server is asked only for `like`.
  const Options working =
      Options{csv_option(),
              {"threads", Option::Type::count, "By default all cores", "", {}, 1},
              {"memory", Option::Type::count,
               "Such as 2GiB; by default half of what there is. Work past it goes through files in TMPDIR"}} +
      server_options();
  const Options of_corpora{
      {"against", Option::Type::text,
       "Also drop the rows that match the files named next, such as a test set"},
      {"output_dir", Option::Type::text, "Write each file's kept rows to this folder, under its own name"}};
  Options other_table = engine::other_options();
  std::erase_if(other_table, [](const Option& option) { return option.name == "other_encoding"; });
  return {
      local(
          {.name = "match",
           .examples = {"match customers.csv > marked.csv", "match customers.csv --output merged > clean.csv",
                        "match ours.csv theirs.csv", "match customers.csv --output review > review.csv",
                        "match customers.csv --labels review.csv --output rule > same-customer.json"},
           .operands = {kFileOperand,
                        {"OTHER", "A second table, in which to find the rows of the first",
                         Operand::Count::optional}},
           .options = other_table + working}),
      local({.name = "inspect",
             .examples = {"inspect people.csv", "inspect export.txt --header 3 --charset windows-1252"},
             .operands = {kFileOperand}}),
      local(
          {.name = "dedup",
           .examples = {"dedup ~/Pictures --output report > report.html",
                        "dedup ~/Pictures --move-to ~/duplicates", "dedup hashes.txt --radius 4 > unique.txt",
                        "dedup people.csv --value-field name,city --metric osa --radius 2 --output groups",
                        "dedup people.csv --rule same-person.json > unique.csv",
                        "dedup pages.jsonl.gz --value-field text --metric jaccard --similarity 0.8",
                        "dedup train/*.zst --against test.jsonl --rule same.json --output-dir clean"},
           .operands = {kFileOrFolderOperand, kMoreFilesOperand},
           .options = of_corpora + Options{move_to_option()} + engine::other_options() + working}),
      local({.name = "join",
             .examples = {"join hashes.txt --radius 3 --algorithm splitting --output cost",
                          "join ours.csv theirs.csv --value-field title --metric osa --radius 2 --csv",
                          "join ours.csv theirs.jsonl --other-value-field doc.hash --radius 4"},
             .operands = {kFileOrFolderOperand,
                          {"OTHER", "A second input: in each pair, a is from FILE and b from this",
                           Operand::Count::optional}},
             .options = engine::other_options() + working}),
      local({.name = "plan",
             .examples = {"plan --records 1000000 --radius 3",
                          "plan --records 10000000000 --bits 256 --radius 8 --reducers 10000 --csv"},
             .options = {csv_option()}}),
  };
}

}  // namespace nearjoin::cli
