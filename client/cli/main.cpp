// Turns the commands into a parser with its help, and words failures in terms of flags.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "base/parallel.h"
#include "client/cli/command.h"
#include "client/cli/files.h"
#include "client/cli/terminal.h"
#include "index/metrics/registry.h"

namespace nearjoin::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr std::string_view kExamples = R"(Examples:
  nearjoin match customers.csv > marked.csv
  nearjoin dedup ~/Pictures --output report > report.html
  nearjoin dedup hashes.txt --radius 4 > unique.txt
  nearjoin join customers.csv --value-field name --metric osa --radius 2 --csv
  nearjoin create photos --radius 4 && nearjoin add photos hashes.txt

nearjoin SUBCOMMAND --help has more. Exit status: 0 done, 1 failed, 2 wrong usage.)";

// Gives --value-field, or --header=none.
std::string flag_for(std::string_view option, std::string_view value = {}) {
  std::string name(option);
  std::ranges::replace(name, '_', '-');
  return fmt::format("--{}{}{}", name, value.empty() ? "" : "=", value);
}

std::string step_for(Remedy step) {
  if (step == Remedy::create_collection) return "nearjoin list shows them, and nearjoin create makes one";
  if (step == Remedy::allow_larger_input) return "give it in parts, or raise the server's --max-body";
  if (step == Remedy::allow_more_memory) return "raise the server's --memory";
  if (step == Remedy::reindex) return "try nearjoind --reindex";
  return {};
}

std::string in_flags(std::string_view draft) { return worded(draft, {flag_for, step_for}); }

void complain_of(const std::exception& failure) {
  constexpr std::size_t kListedRows = 5;
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr)
    return complain("out of memory; with a lower --memory, dedup and join use temporary files instead");
  const auto* error = dynamic_cast<const Error*>(&failure);
  if (error == nullptr) return complain(failure.what());
  complain(in_flags(error->draft()));
  // The message has named the first bad row.
  for (std::size_t i = 1; i < std::min(error->rows().size(), kListedRows); ++i)
    complain(fmt::format("line {}: {}", error->rows()[i].line, in_flags(error->rows()[i].message)));
}

std::string help_for(const Option& option) {
  std::string help = in_flags(option.help);
  if (!option.choices.empty()) help += fmt::format(" ({})", fmt::join(option.choices, ", "));
  if (!option.by_default.empty() && option.type != Option::Type::flag)
    help += fmt::format("; by default {}", option.by_default);
  if (option.name != "metric" || !option.choices.empty()) return help;
  for (const index::Metric* metric : index::all_metrics()) {
    help += fmt::format("\n  {}: {}", metric->name, metric->summary);
    const char* lead = "; needs ";  // a metric requires no more than a threshold, of one kind or another
    for (const index::Setting* setting : metric->settings) {
      if (!setting->if_absent.empty()) help += std::exchange(lead, " or ") + flag_for(setting->name);
    }
  }
  return help;
}

// CLI11 would cut an operand such as [a,b] into a list. A zero byte, which no argument holds, hides the
// bracket.
constexpr char kShield = '\0';

// The arguments as the parser takes them, last first.
std::vector<std::string> words_of(std::span<char*> arguments) {
  std::vector<std::string> words;
  for (const std::string word : arguments) {
    words.push_back(word.starts_with('[') ? kShield + word : word);
    // The parser would take the next word for the value of --name=.
    if (word.starts_with("--") && word.find('=') == word.size() - 1 && std::ranges::count(words, "--") == 0) {
      words.back().pop_back();
      words.emplace_back();
    }
  }
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  std::ranges::reverse(words);
  return words;
}

std::string unshielded(std::string word) {
  std::erase(word, kShield);
  return word;
}

void declare(CLI::App& app, const Operand& operand) {
  CLI::Option* declared = app.add_option(std::string(operand.name))->description(std::string(operand.help));
  declared->required(operand.count == Operand::Count::one);
  if (operand.count == Operand::Count::any) declared->expected(1, -1)->allow_extra_args();
}

void declare(CLI::App& app, const Option& option) {
  // In the order of Option::Type.
  constexpr std::array kLabels{"TEXT", "N", "X", "", "LIST", "JSON"};
  const std::string name = flag_for(option.name);
  CLI::Option* declared = option.type == Option::Type::flag ? app.add_flag(name) : app.add_option(name);
  declared->type_name(kLabels.at(static_cast<std::size_t>(option.type)))->description(help_for(option));
  if (option.name == "memory")
    declared->type_name("SIZE")->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""));
  if (option.name == "rule" || option.name == "labels" || option.name == "truth") declared->type_name("FILE");
  if (option.name == "move_to") declared->type_name("DIR");
  if (option.name == "against") declared->type_name("FILE")->take_all();
  if (option.name == "url") declared->envname("NEARJOIN_URL");
  if (option.name == "api_key") declared->envname("NEARJOIN_API_KEY");
  if (option.name == "ca_file") declared->envname("NEARJOIN_CA_FILE");
}

Arguments arguments_of(const CLI::App& app, const Command& command, std::span<char*> words) {
  std::vector<std::string> operands;
  for (const Operand& operand : command.operands)
    std::ranges::transform(app.get_option(std::string(operand.name))->results(), std::back_inserter(operands),
                           unshielded);
  engine::Parameters::Given given;
  for (const Option& option : command.options) {
    const auto& values = app.get_option(flag_for(option.name))->results();
    if (values.empty()) continue;
    const std::string value = unshielded(values.back());
    given.emplace_back(option.name, option.name == "rule" ? rule_in(value) : value);
  }
  return {operands, {command.options, given}, {words.begin(), words.end()}, &command.options};
}

void declare(CLI::App& parent, const Command& command, std::span<char*> words) {
  CLI::App& app = *parent.add_subcommand(std::string(command.name), std::string(command.summary));
  app.footer(command.examples.empty()
                 ? ""
                 : fmt::format("Examples:\n  nearjoin {}", fmt::join(command.examples, "\n  nearjoin ")));
  for (const Operand& operand : command.operands) declare(app, operand);
  for (const Option& option : command.options) declare(app, option);
  for (const Command& subcommand : command.subcommands) declare(app, subcommand, words);
  if (!command.subcommands.empty()) {
    app.require_subcommand(1);
    return;
  }
  app.callback([&app, command, words] {
    constexpr std::uint64_t kMostThreads = 4096;
    const Arguments arguments = arguments_of(app, command, words);
    set_thread_count(std::min(arguments.options.count("threads"), kMostThreads));
    command.run(arguments);
  });
}

// The parser's own message would repeat every argument, and one may be a key after a mistyped option.
std::string first_unknown(const CLI::App& app) {
  const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  const auto option =
      std::ranges::find_if(unknown, [](const std::string& word) { return word.starts_with('-'); });
  if (option != unknown.end()) return option->substr(0, option->find('=')) + " is not an option here";
  return app.get_subcommands().empty() ? "there is no such subcommand" : "there are too many arguments";
}

int run(int argc, char** argv) {
  CLI::App app("Finds near-duplicates exactly: in files, or through a nearjoind server.", "nearjoin");
  app.set_version_flag("--version", "nearjoin " NEARJOIN_VERSION);
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("REQUIRED", "");
  app.get_formatter()->label("Positionals", "Arguments");
  app.require_subcommand(0, 1)->footer(std::string(kExamples));
  const std::span<char*> typed(argv + 1, argv + argc);
  for (const Command& command : local_commands()) declare(app, command, typed);
  for (const Command& command : folder_commands()) declare(app, command, typed);
  for (const Command& command : remote_commands()) declare(app, command, typed);
  declare(app, map_reduce_command(), typed);

  const auto wrong_usage = [&](const std::string& mistake) {
    const auto chosen = app.get_subcommands();
    complain(mistake + "; see nearjoin " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") +
             "--help");
    return kWrongUsage;
  };
  std::vector<std::string> words = words_of(typed);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& mistake) {
    return wrong_usage(app.remaining_size(/*recurse=*/true) > 0 ? first_unknown(app) : mistake.what());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_request) throw;
    return wrong_usage(in_flags(error.draft()));
  }
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace
}  // namespace nearjoin::cli

int main(int argc, char** argv) {
  try {
    return nearjoin::cli::run(argc, argv);
  } catch (const std::exception& failure) {
    nearjoin::cli::complain_of(failure);
    return nearjoin::cli::kFailed;
  }
}
