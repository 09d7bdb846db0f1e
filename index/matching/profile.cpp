#include "index/matching/profile.h"

#include <algorithm>
#include <cmath>

#include "base/cancellation.h"
#include "base/text.h"
#include "base/text_map.h"
#include "formats/row/cell_screen.h"
#include "index/kernels/word_likeness.h"
#include "index/matching/plain_words.h"
#include "index/numbers/date_parser.h"
#include "index/numbers/number_parser.h"
#include "index/text/unicode.h"

namespace nearjoin::index::matching {
namespace {

using Cells = std::vector<std::string_view>;

template <typename Range, typename Measure>
double mean(const Range& range, const Measure& measure) {
  double sum = 0;
  for (const auto& element : range) sum += static_cast<double>(measure(element));
  return sum / static_cast<double>(std::max<std::size_t>(range.size(), 1));
}

// Gives each text that `key` makes of a cell, with how many cells give it.
template <typename Key>
TextMap<double> tally(const Cells& cells, const Key& key) {
  TextMap<double> counts;
  for (const std::string_view cell : cells) ++counts[std::string(key(cell))];
  return counts;
}

double share_of_commonest(const TextMap<double>& counts, const Cells& cells) {
  return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->second /
         static_cast<double>(cells.size());
}

std::string without_digits(std::string_view cell) {
  std::string rest(cell);
  std::erase_if(rest, is_digit);
  return rest;
}

bool has_word(std::string_view plain, bool (*test)(std::string_view)) {
  bool found = false;
  for_each_word(plain, [&](std::string_view word) { found |= test(word); });
  return found;
}

// Returns the convention under which most cells can be read, if nearly all can.
std::string convention_of(const Cells& cells, Conventions conventions,
                          std::unique_ptr<formats::ValueParser> (*make_parser)(unsigned, bool)) {
  const std::span tried = std::span(cells).first(std::min<std::size_t>(cells.size(), 300));
  std::string best;
  double most = 0.9;
  for (unsigned choice = 0; choice < conventions.names.size(); ++choice) {
    const auto parser = make_parser(choice + 1, /*gives_originals=*/false);
    const double share = mean(tried, [&](std::string_view cell) {
      std::string problem;
      return !parser->parse({formats::RawValue::Kind::text, cell}, problem).value.empty() && problem.empty();
    });
    if (share <= most) continue;
    best = conventions.names[choice];
    most = share;
  }
  return best;
}

// Returns the cell's digits as one number, without a short tail such as the 2 of "1047-2".
std::uint64_t serial_number_of(std::string_view cell) {
  const auto first = std::ranges::find_if(cell, is_digit);
  const auto after = std::find_if_not(first, cell.end(), is_digit);
  const auto last = std::count_if(after, cell.end(), is_digit) <= 2 ? after : cell.end();
  std::uint64_t number = 0;
  for (const char c : std::string_view(first, last)) number = is_digit(c) ? 10 * number + (c - '0') : number;
  return number;
}

// Whole numbers are more often codes than amounts.
bool has_decimals(std::string_view cell) {
  const std::size_t mark = cell.find_last_of(".,");
  return mark != std::string_view::npos && mark > 0 && mark + 1 < cell.size() && is_digit(cell[mark - 1]) &&
         is_digit(cell[mark + 1]);
}

void find_kind(Profile& profile, const Cells& cells, const Cells& plain) {
  const double digits = profile.digits = mean(plain, [](std::string_view text) {
    return static_cast<double>(std::ranges::count_if(text, is_digit)) /
           static_cast<double>(text.size() - std::ranges::count(text, ' '));
  });
  const double with_digits = mean(plain, has_digit);
  const double chunks = mean(cells, [](std::string_view cell) { return std::ranges::count(cell, ' ') + 1; });
  const double commonest_pattern = share_of_commonest(tally(cells, without_digits), cells);
  const bool has_figures = with_digits > 0.8 && profile.length < 30;

  const auto reads_as = [&](Conventions conventions, auto make_parser) {
    return !(profile.convention = convention_of(cells, conventions, make_parser)).empty();
  };
  if (profile.has_lists) {
    profile.kind = Kind::text;
  } else if (has_figures && commonest_pattern < 0.8 && profile.length >= 6 &&
             reads_as(kDateOrders, make_date_parser)) {
    profile.kind = Kind::date;
  } else if (has_figures && mean(cells, has_decimals) > 0.1 && reads_as(kDecimalMarks, make_number_parser)) {
    profile.kind = Kind::number;
  } else if (mean(cells, [](std::string_view cell) { return cell.find('@') != std::string_view::npos; }) >
                 0.8 &&
             chunks < 1.5) {
    profile.kind = Kind::email;
  } else if ((profile.length < 30 && digits > 0.5) || (has_figures && chunks < 2.1 && profile.length < 14) ||
             (with_digits > 0.8 && chunks < 1.1)) {
    profile.kind = Kind::code;
    profile.is_short_number = digits > 0.8 && profile.length < 4;
    const double spaced =
        mean(cells, [](std::string_view cell) { return cell.find(' ') != std::string_view::npos; });
    profile.is_spaced_at_will = digits > 0.8 && profile.length >= 9 && spaced > 0.1 && spaced < 0.9;
    profile.is_model_number = digits < 0.8 && profile.length < 16 && chunks < 1.5;
  } else {
    profile.kind = profile.words < 1.6 && profile.length < 16 ? Kind::word
                   : profile.length > 150                     ? Kind::prose
                                                              : Kind::text;
  }
}

}  // namespace

Profile::Profile(const Sheet& sheet, std::size_t place, std::span<const std::uint32_t> sample)
    : column(place) {
  stop_if_cancelled();
  PlainWords plain_words;
  for (const std::uint32_t row : sample) plain.push_back(plain_words.of(sheet.cell(column, row)));
  Cells cells;
  Cells texts;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (plain[i].empty()) continue;
    cells.push_back(sheet.cell(column, sample[i]));
    texts.push_back(plain[i]);
  }
  for (std::size_t row = 0; row < sheet.size(); ++row) {
    has_lists |= sheet.is_list(column, row);
    std::string problem;
    formats::check_not_rounded(sheet.cell(column, row), problem);
    is_rounded |= !problem.empty();
  }
  if (cells.empty()) return;

  const auto count = static_cast<double>(cells.size());
  const TextMap<double> counts = tally(texts, std::identity());
  filled = count / static_cast<double>(sample.size());
  distinct = static_cast<double>(counts.size()) / count;
  chance =
      (mean(counts, [](const auto& same) { return same.second * (same.second - 1); }) * distinct * count +
       1) /
      (count * (count - 1) + 1);
  length = mean(texts, count_code_points);
  words = mean(texts, [](std::string_view text) { return std::ranges::count(text, ' ') + 1; });
  given_names =
      mean(texts, [](std::string_view text) { return is_given_name(text.substr(0, text.find(' '))); });
  legal_forms = mean(texts, [](std::string_view text) {
    return has_word(text.substr(std::min(text.find(' '), text.size())), is_legal_form);
  });
  streets = mean(texts, [](std::string_view text) { return has_word(text, is_kind_of_street); });
  leading_digits = mean(texts, [](std::string_view text) { return is_digit(text[0]); });
  find_kind(*this, cells, texts);
}

double Profile::information() const {
  const bool may_be_an_amount = kind == Kind::number || (digits > 0.8 && length < 7);
  return filled * std::min(-std::log2(chance), 12.0) / (may_be_an_amount ? 4 : 1);
}

Uniqueness uniqueness_of(const Sheet& sheet, std::size_t column, std::span<const std::uint32_t> rows) {
  std::array<ViewMap<bool>, 2> seen;
  std::vector<std::uint64_t> numbers;
  for (const std::uint32_t row : rows) {
    const std::string_view cell = sheet.cell(column, row);
    if (cell.empty()) continue;
    if (!seen[sheet.is_in_first(row) ? 0 : 1].emplace(cell, true).second) return {};
    numbers.push_back(serial_number_of(cell));
  }
  std::ranges::sort(numbers);
  std::size_t small_steps = 0;
  for (std::size_t i = 1; i < numbers.size(); ++i)
    small_steps += numbers[i] - numbers[i - 1] <= 3 && numbers[i] > 0 ? 1 : 0;
  const bool counts_up = numbers.size() > 2 && 2 * small_steps >= numbers.size() &&
                         8 * (numbers.back() - numbers.front()) >= numbers.size();
  return {.is_unique = true, .is_counter = counts_up};
}

}  // namespace nearjoin::index::matching
