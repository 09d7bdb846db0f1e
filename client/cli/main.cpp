// The only file that knows CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "base/parallel.h"
#include "client/cli/commands.h"
#include "client/cli/complaint.h"

namespace nearjoin::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr std::string_view kExamples = R"(Examples:
  nearjoin dedup hashes.txt --radius 4 > unique.txt
  nearjoin join customers.csv --value-field name --metric osa --radius 2 --csv
  nearjoin create photos --radius 4 && nearjoin add photos hashes.txt

nearjoin SUBCOMMAND --help has more. Exit status: 0 done, 1 failed, 2 wrong usage.)";

std::string spelling_of(const Option& option) {
  std::string name(option.name);
  std::ranges::replace(name, '_', '-');
  return "--" + name;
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
  const std::string name = spelling_of(option);
  CLI::Option* declared =
      option.value.empty() ? app.add_flag(name) : app.add_option(name)->type_name(std::string(option.value));
  declared->description(std::string(option.help))->envname(std::string(option.variable));
}

Arguments arguments_of(const CLI::App& app, const Command& command) {
  Arguments arguments;
  for (const Operand& operand : command.operands)
    std::ranges::transform(app.get_option(std::string(operand.name))->results(),
                           std::back_inserter(arguments.operands), unshielded);
  for (const Option& option : command.options) {
    const auto& given = app.get_option(spelling_of(option))->results();
    if (!given.empty()) arguments.options.add(std::string(option.name), unshielded(given.back()));
  }
  return arguments;
}

void declare(CLI::App& parent, const Command& command) {
  CLI::App& app = *parent.add_subcommand(std::string(command.name), std::string(command.summary));
  app.footer(command.examples.empty() ? "" : "Examples:\n" + std::string(command.examples));
  for (const Operand& operand : command.operands) declare(app, operand);
  for (const Option& option : command.options) declare(app, option);
  for (const Command& subcommand : command.subcommands) declare(app, subcommand);
  if (!command.subcommands.empty()) {
    app.require_subcommand(1);
    return;
  }
  app.callback([&app, command] {
    constexpr std::uint64_t kMostThreads = 4096;
    const Arguments arguments = arguments_of(app, command);
    set_thread_count(std::min(arguments.options.count("threads", 1).value_or(0), kMostThreads));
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
  for (const auto describe : kCommands) declare(app, describe());

  const auto wrong_usage = [&](const std::string& mistake) {
    const auto chosen = app.get_subcommands();
    complain(mistake + "; see nearjoin " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") +
             "--help");
    return kWrongUsage;
  };
  std::vector<std::string> words = words_of({argv + 1, argv + argc});
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& mistake) {
    return wrong_usage(app.remaining_size(/*recurse=*/true) > 0 ? first_unknown(app) : mistake.what());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_request) throw;
    return wrong_usage(error.what());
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
    nearjoin::cli::complain(failure);
    return nearjoin::cli::kFailed;
  }
}
