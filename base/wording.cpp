#include "base/wording.h"

#include <array>

namespace nearjoin::inline base {
namespace {

constexpr std::string_view kOpen = "⟦";
constexpr std::string_view kClose = "⟧";

// In the order of the enumerators.
constexpr std::array<std::string_view, 8> kPlainSteps{
    "keep its newlines, and end a single line with one",
    "pass its bytes on unchanged",
    "unpack them",
    "compress them",
    "give it in parts",
    "allow more memory",
    "create it first",
    "reindex the folder",
};

std::string filled(std::string_view blank, const Wording& wording) {
  const std::size_t step = blank.size() == 1 ? blank[0] - '0' : kPlainSteps.size();
  std::string words;
  if (step < kPlainSteps.size()) {
    if (wording.step) words = wording.step(static_cast<Remedy>(step));
    return words.empty() ? std::string(kPlainSteps.at(step)) : words;
  }
  const std::string_view name = blank.substr(0, blank.find('='));
  if (wording.option) words = wording.option(name, blank.substr(std::min(name.size() + 1, blank.size())));
  return words.empty() ? std::string(blank) : words;
}

}  // namespace

std::string remedy(Remedy step) {
  return std::string(kOpen).append(1, static_cast<char>('0' + static_cast<int>(step))).append(kClose);
}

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
