// Drafts also travel to remote front ends, in the error's JSON, so openapi.yaml describes their blanks. A
// step's blank carries its plain words, for a front end that does not know the step.

#include "base/wording.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

namespace nearjoin::inline base {
namespace {

constexpr std::string_view kOpen = "⟦";
constexpr std::string_view kClose = "⟧";

// In the order of the enumerators.
constexpr std::array<std::string_view, 8> kSteps{
    "keep_newlines:keep its newlines, and end a single line with one",
    "send_bytes_unchanged:pass its bytes on unchanged",
    "unpack_gzip:unpack them",
    "compress_with_gzip:compress them",
    "allow_larger_input:give it in parts",
    "allow_more_memory:allow more memory",
    "create_collection:create it first",
    "reindex:reindex the folder",
};

// A blank without a name stands for its own text. That is how a user's text can hold an opening bracket.
std::string filled(std::string_view blank, const Wording& wording) {
  const std::string_view name = blank.substr(0, blank.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  const std::string_view rest = blank.substr(std::min(name.size() + 1, blank.size()));
  std::string words;
  if (blank.substr(name.size()).starts_with(':')) {
    const auto* const step = std::ranges::find(kSteps, blank);
    if (step != kSteps.end() && wording.step)
      words = wording.step(static_cast<Remedy>(step - kSteps.begin()));
    return words.empty() ? std::string(rest) : words;
  }
  if (!name.empty() && wording.option) words = wording.option(name, rest);
  return words.empty() ? std::string(blank) : words;
}

}  // namespace

std::string remedy(Remedy step) {
  return std::string(kOpen).append(kSteps.at(static_cast<std::size_t>(step))).append(kClose);
}

std::string verbatim(std::string_view text) { return boost::replace_all_copy(std::string(text), "⟦", "⟦⟦⟧"); }

std::string worded(std::string_view draft, const Wording& wording) {
  std::string message;
  while (true) {
    const std::size_t open = draft.find(kOpen);
    const std::size_t close = draft.find(kClose, open);
    if (close == std::string_view::npos) return message.append(draft);
    message.append(draft.substr(0, open));
    message += filled(draft.substr(open + kOpen.size(), close - open - kOpen.size()), wording);
    draft.remove_prefix(close + kClose.size());
  }
}

}  // namespace nearjoin::inline base
