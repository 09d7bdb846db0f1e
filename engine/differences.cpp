#include "engine/differences.h"

#include <algorithm>
#include <cctype>

#include "base/cancellation.h"

namespace nearjoin::engine {
namespace {

constexpr std::size_t kShortBytes = 100;
constexpr std::size_t kLongestWordBytes = 24;  // for scripts that put no spaces between words
constexpr int kMostEdits = 400;

// A text, cut into tokens.
class Tokens {
 public:
  Tokens(std::string_view text, bool by_words) : text_(text) {
    const auto is_letter = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0; };
    for (std::size_t at = 0; at < text.size(); ++at) {
      const bool continues = at > 0 && ((text[at] & 0xC0) == 0x80 ||
                                        (by_words && is_letter(text[at]) && is_letter(text[at - 1]) &&
                                         at - starts_.back() < kLongestWordBytes));
      if (!continues) starts_.push_back(at);
    }
    starts_.push_back(text.size());
  }

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  std::string_view between(int begin, int end) const {
    return text_.substr(starts_[begin], starts_[end] - starts_[begin]);
  }
  std::string_view operator[](int i) const { return between(i, i + 1); }

 private:
  std::string_view text_;
  std::vector<std::size_t> starts_;
};

// One edit and the run of equal tokens after it, which starts at (x, y).
struct Step {
  int x = 0;
  int y = 0;
  int run = 0;
  int previous = -1;

  int reach() const { return x + y + 2 * run; }
};

// The steps of the way that gets furthest through both texts, from the first to the last.
std::vector<Step> furthest_way(const Tokens& left, const Tokens& right) {
  std::vector<Step> steps;
  // Gives the new step's number, or -1 if it would leave the texts.
  const auto take = [&](int x, int y, int previous) {
    if (x > left.size() || y > right.size()) return -1;
    int run = 0;
    while (x + run < left.size() && y + run < right.size() && left[x + run] == right[y + run]) ++run;
    steps.push_back({x, y, run, previous});
    return static_cast<int>(steps.size()) - 1;
  };
  const auto reach = [&](int step) { return step < 0 ? -1 : steps[step].reach(); };
  std::vector<int> front{take(0, 0, -1)};  // the furthest step on each diagonal
  int best = 0;
  for (int edits = 1; edits <= kMostEdits && reach(best) < left.size() + right.size(); ++edits) {
    stop_if_cancelled();
    std::vector<int> next(edits + 1);
    for (int k = 0; k <= edits; ++k) {
      const int before_removal = k > 0 ? front[k - 1] : -1;
      const int before_insertion = k < edits ? front[k] : -1;
      const bool removes = reach(before_removal) > reach(before_insertion);
      const int from = removes ? before_removal : before_insertion;
      const Step last = from < 0 ? Step{} : steps[from];
      next[k] =
          from < 0 ? -1
                   : take(last.x + last.run + (removes ? 1 : 0), last.y + last.run + (removes ? 0 : 1), from);
      if (reach(next[k]) > reach(best)) best = next[k];
    }
    front = std::move(next);
  }
  std::vector<Step> way;
  for (int step = best; step >= 0; step = steps[step].previous) way.push_back(steps[step]);
  std::ranges::reverse(way);
  return way;
}

}  // namespace

std::vector<Difference> differences(std::string_view left_text, std::string_view right_text) {
  const bool by_words = std::max(left_text.size(), right_text.size()) > kShortBytes;
  const Tokens left(left_text, by_words);
  const Tokens right(right_text, by_words);
  std::vector<Step> runs = furthest_way(left, right);
  std::erase_if(runs, [](const Step& step) { return step.run == 0 && step.previous >= 0; });
  runs.push_back({left.size(), right.size()});
  std::vector<Difference> found;
  for (std::size_t i = 0; i + 1 < runs.size(); ++i) {
    const Step& step = runs[i];
    found.push_back({left.between(step.x, step.x + step.run), left.between(step.x + step.run, runs[i + 1].x),
                     right.between(step.y + step.run, runs[i + 1].y)});
  }
  return found;
}

}  // namespace nearjoin::engine
