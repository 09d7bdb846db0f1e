#include "index/matching/frequencies.h"

#include <cmath>

#include "base/cancellation.h"
#include "base/text_map.h"
#include "index/matching/plain_words.h"
#include "index/text/word_weights.h"

namespace nearjoin::index::matching {
namespace {

constexpr std::size_t kMostWords = 20'000;
constexpr std::size_t kMostValues = 4000;
constexpr std::uint32_t kLeastCount = 3;  // what two rows have may be one thing's own
constexpr double kMostRarity = 3;

struct Count {
  std::uint32_t rows = 0;
  std::uint32_t last_row = UINT32_MAX;

  void see(std::uint32_t row) { rows += std::exchange(last_row, row) != row ? 1 : 0; }
};

struct Commonest {
  std::vector<std::pair<std::string_view, Count>> listed;
  std::uint32_t most_rows_of_others = kLeastCount - 1;
};

Commonest commonest(const ViewMap<Count>& counts, std::size_t most) {
  Commonest found;
  std::ranges::copy_if(counts, std::back_inserter(found.listed),
                       [](const auto& count) { return count.second.rows >= kLeastCount; });
  std::ranges::sort(found.listed, {},
                    [](const auto& count) { return std::pair(~count.second.rows, count.first); });
  if (found.listed.size() > most) {
    found.most_rows_of_others = found.listed[most].second.rows;
    found.listed.resize(most);
  }
  return found;
}

}  // namespace

nlohmann::json word_weights_of(const Field& field) {
  ViewMap<Count> counts;
  for (std::uint32_t row = 0; row < field.plain.size(); ++row) {
    if (row % 1024 == 0) stop_if_cancelled();
    for_each_word(field.plain[row], [&](std::string_view word) { counts[word].see(row); });
  }
  // A few rows tell little of how common a word is, so they count as some more.
  const double rows = static_cast<double>(field.plain.size()) + 20;
  const auto weight_of = [&](std::uint32_t count) {
    return std::clamp<long>(std::lround(std::log2(rows / count) + 0.5), 1, WordWeights::kHeaviest);
  };
  const auto [listed, of_others] = commonest(counts, kMostWords);
  nlohmann::json weights{{"others", weight_of(of_others)}};
  const auto is_idle = [&](std::string_view word) {
    return field.role == Field::Role::company && is_legal_form(word);
  };
  for (const auto& [word, count] : listed) {
    if (weight_of(count.rows) < weight_of(of_others) && !is_idle(word))
      weights[std::to_string(weight_of(count.rows))].push_back(word);
  }
  if (field.role == Field::Role::company)
    for_each_word(kLegalForms, [&](std::string_view word) { weights["0"].push_back(word); });
  return weights;
}

Rarities::Rarities(const Field& field) : of_row(field.plain.size(), std::numeric_limits<float>::infinity()) {
  ViewMap<Count> counts;
  double filled = 0;
  for (std::uint32_t row = 0; row < field.plain.size(); ++row) {
    if (row % 1024 == 0) stop_if_cancelled();
    if (field.plain[row].empty()) continue;
    counts[field.plain[row]].see(row);
    ++filled;
  }
  double equal_pairs = 1;
  for (const auto& [value, count] : counts) equal_pairs += static_cast<double>(count.rows) * (count.rows - 1);
  // However seldom a field repeats, a value that is one thing's own is no commoner than usual.
  const double usual_rows = std::max(equal_pairs / std::max(filled - 1, 1.0), kLeastCount - 1.0);

  const auto [listed, most_rows_of_others] = commonest(counts, kMostValues);
  of_others = std::clamp(std::log2(usual_rows / most_rows_of_others), -kMostRarity, kMostRarity);
  ViewMap<float> rarities;
  for (const auto& [value, count] : listed) {
    const auto rarity = static_cast<float>(std::log2(usual_rows / count.rows));
    if (rarity > of_others - 0.5) break;
    common.push_back({count.last_row, rarity});
    rarities.emplace(value, rarity);
  }
  for (std::size_t row = 0; row < of_row.size(); ++row) {
    if (const auto found = rarities.find(field.plain[row]); found != rarities.end())
      of_row[row] = found->second;
  }
}

}  // namespace nearjoin::index::matching
