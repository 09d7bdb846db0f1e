#include "client/cli/corpus_call.h"

namespace nearjoin::cli {
namespace {

struct Against {
  std::string first;
  // These follow it up to the next option, as a shell's pattern would put them there. The parser takes them
  // for operands.
  std::span<const std::string> further;
};

std::vector<Against> each_against(std::span<const std::string> words) {
  constexpr std::string_view kJoined = "--against=";
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  std::vector<Against> found;
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const bool is_apart = *word == "--against" && word + 1 != words.end();
    if (!is_apart && !word->starts_with(kJoined)) continue;
    if (is_apart) ++word;
    found.push_back({word->substr(is_apart ? 0 : kJoined.size()),
                     {word + 1, std::find_if(word + 1, words.end(), is_option)}});
  }
  return found;
}

}  // namespace

Sides sides_of(const Arguments& arguments) {
  Sides sides{.own = arguments.operands};
  if (!arguments.options.text("against")) return sides;
  const std::vector<Against> given = each_against(arguments.words);
  std::size_t further = 0;
  for (const Against& against : given) further += against.further.size();
  const bool leaves_an_input = further < sides.own.size();
  if (!leaves_an_input && further > 1)
    refuse("⟦against⟧ takes all the files that follow it, so give those of the input before it");
  for (const Against& against : given) {
    sides.against.push_back(against.first);
    if (!leaves_an_input) continue;
    const auto taken = std::ranges::find_end(sides.own, against.further);
    sides.own.erase(taken.begin(), taken.end());
    sides.against.insert(sides.against.end(), against.further.begin(), against.further.end());
  }
  return sides;
}

CorpusCall::CorpusCall(const Arguments& arguments, Terminal& terminal, const QueryContext& progress)
    : LocalCall(arguments, terminal, progress), sides_(sides_of(arguments)) {
  inputs = 1;
}

std::vector<engine::File> CorpusCall::open_files(std::size_t /*input*/, const formats::InputOptions& given) {
  InputFiles input(sides_.own, given, terminal_);
  if (const auto folder = options.text("output_dir"))
    outputs_ = std::make_unique<OutputFiles>(*folder, std::move(input.packages), sides_.against);
  return std::move(input.files);
}

}  // namespace nearjoin::cli
