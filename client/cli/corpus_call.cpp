#include "client/cli/corpus_call.h"

namespace nearjoin::cli {
namespace {

// The parser gives --against one word. These follow it up to the next option, as a shell's pattern would put
// them there, and the parser takes them for operands.
std::span<const std::string> further_against(std::span<const std::string> words) {
  auto first = std::ranges::find_if(
      words, [](const std::string& word) { return word == "--against" || word.starts_with("--against="); });
  if (first == words.end()) return {};
  first += std::min<std::ptrdiff_t>(*first == "--against" ? 2 : 1, words.end() - first);
  return {first,
          std::find_if(first, words.end(), [](const std::string& word) { return word.starts_with('-'); })};
}

}  // namespace

Sides sides_of(const Arguments& arguments) {
  Sides sides{.own = arguments.operands};
  if (!arguments.options.text("against")) return sides;
  sides.against = {arguments.options.value("against")};
  const std::span<const std::string> further = further_against(arguments.words);
  if (further.size() < sides.own.size()) {
    const auto taken = std::ranges::find_end(sides.own, further);
    sides.own.erase(taken.begin(), taken.end());
    sides.against.insert(sides.against.end(), further.begin(), further.end());
  } else if (further.size() > 1) {
    refuse("⟦against⟧ takes all the files that follow it, so give those of the input before it");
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
