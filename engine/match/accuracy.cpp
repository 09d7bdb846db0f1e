// Holds a result against the truth, over pairs of rows.

#include <fmt/core.h>

#include <set>

#include "base/cancellation.h"
#include "engine/match/job.h"
#include "engine/match/row_names.h"
#include "index/graph/union_find.h"

namespace nearjoin::engine::matching {
namespace {

using Json = nlohmann::ordered_json;
using Pair = std::pair<std::uint32_t, std::uint32_t>;

constexpr std::uint32_t kUnknown = UINT32_MAX;
constexpr std::size_t kWorstErrors = 10;

// For one table, each row's entity; for two, the pairs.
struct Truth {
  std::vector<std::uint32_t> entities;  // kUnknown for a row that a list of entities leaves out
  std::set<Pair> pairs;
};

Truth truth_in(const formats::WholeTable& table, const Sheet& sheet) {
  const RowNames rows(sheet);
  const bool has_two = sheet.second() != nullptr;
  Truth truth;
  if (const auto entity = table.find("entity"); entity && table.id_column && !has_two) {
    truth.entities.assign(sheet.size(), kUnknown);
    ViewMap<std::uint32_t> first_rows;
    for (std::size_t i = 0; i < table.size(); ++i) {
      const std::uint32_t row = rows.find(table.ids[i], false, "truth", table.lines[i]);
      const std::string_view name = table.columns[*entity][i];
      if (!name.empty()) truth.entities[row] = first_rows.emplace(name, row).first->second;
    }
    return truth;
  }
  if (!table.find("a") || !table.find("b")) {
    throw Error(ErrorCode::bad_value, fmt::format("⟦truth⟧ must be a table with the columns {}a and b",
                                                  has_two ? "" : "id and entity, or "));
  }
  index::UnionFind entities(sheet.size());
  for (std::size_t i = 0; i < table.size(); ++i) {
    const std::uint32_t a =
        rows.find(table.columns[*table.find("a")].cells[i], false, "truth", table.lines[i]);
    const std::uint32_t b =
        rows.find(table.columns[*table.find("b")].cells[i], true, "truth", table.lines[i]);
    has_two ? void(truth.pairs.emplace(a, b)) : void(entities.unite(a, b));
  }
  for (std::uint32_t row = 0; row < sheet.size() && !has_two; ++row)
    truth.entities.push_back(entities.find(row));
  return truth;
}

std::uint64_t count_equal_pairs(std::vector<Pair> keys) {
  std::ranges::sort(keys);
  std::uint64_t pairs = 0;
  for (std::size_t i = 0, run = 0; i < keys.size(); ++i)
    pairs += run = i > 0 && keys[i] == keys[i - 1] ? run + 1 : 0;
  return pairs;
}

Json measures_of(const Result& result, const Truth& truth) {
  std::vector<Pair> found;
  std::vector<Pair> wanted;
  std::vector<Pair> both;
  for (std::size_t row = 0; row < truth.entities.size(); ++row) {
    if (truth.entities[row] == kUnknown) continue;
    found.emplace_back(result.entities[row], 0);
    wanted.emplace_back(0, truth.entities[row]);
    both.emplace_back(result.entities[row], truth.entities[row]);
  }
  const std::uint64_t found_pairs = count_equal_pairs(found) + result.partners.size();
  const std::uint64_t true_pairs = count_equal_pairs(wanted) + truth.pairs.size();
  const std::uint64_t right =
      count_equal_pairs(both) + std::ranges::count_if(result.partners, [&](const RowPair& pair) {
        return truth.pairs.contains({pair.a, pair.b});
      });
  const auto share = [](std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 1 : std::round(1e6 * static_cast<double>(part) / static_cast<double>(whole)) / 1e6;
  };
  return {{"precision", share(right, found_pairs)},
          {"recall", share(right, true_pairs)},
          {"f1", share(2 * right, found_pairs + true_pairs)},
          {"found_pairs", found_pairs},
          {"true_pairs", true_pairs}};
}

Json list_of(std::span<const RowPair> pairs, const Sheet& sheet) {
  Json list = Json::array();
  for (const auto& [a, b, distance] : pairs.first(std::min(pairs.size(), kWorstErrors)))
    list.push_back(
        {{"a", sheet.id(a)}, {"b", sheet.id(b)}, {"similarity", Json::parse(similarity_text(distance))}});
  return list;
}

// The nearest come first.
std::vector<RowPair> false_matches(const Job& job, const Result& result, const Truth& truth) {
  std::vector<RowPair> pairs = job.has_two_tables() ? result.partners : job.comparison.pairs();
  std::erase_if(pairs, [&](const RowPair& pair) {
    if (job.has_two_tables()) return truth.pairs.contains({pair.a, pair.b});
    const auto [one, other] = std::minmax(truth.entities[pair.a], truth.entities[pair.b]);
    return one == other || other == kUnknown || result.entities[pair.a] != result.entities[pair.b];
  });
  std::ranges::stable_sort(pairs, {}, &RowPair::distance);
  return pairs;
}

// The furthest come first. Within one table, each row is held only against one other of its true entity.
std::vector<RowPair> missed_pairs(const Job& job, const Result& result, Truth truth) {
  for (const RowPair& pair : result.partners) truth.pairs.erase({pair.a, pair.b});
  for (std::uint32_t row = 0; row < truth.entities.size(); ++row) {
    const std::uint32_t other = truth.entities[row];
    if (other != kUnknown && result.entities[other] != result.entities[row])
      truth.pairs.insert(std::minmax(other, row));
  }
  std::vector<RowPair> pairs;
  for (const auto& [a, b] : truth.pairs) pairs.push_back({a, b, job.comparison.distance(a, b)});
  std::ranges::stable_sort(pairs, std::greater(), &RowPair::distance);
  return pairs;
}

}  // namespace

void write_accuracy(const Job& job, const Result& result, const formats::WholeTable& table) {
  const Truth truth = truth_in(table, job.sheet);
  Json answer = measures_of(result, truth);
  for (std::uint64_t tenths = 3; tenths <= 9; ++tenths) {
    stop_if_cancelled();
    Json& step = answer["sweep"].emplace_back(Json{{"similarity", static_cast<double>(tenths) / 10}});
    step.update(measures_of(job.result_within({10 - tenths, 10}), truth));
    step.erase("true_pairs");
  }
  answer["false_matches"] = list_of(false_matches(job, result, truth), job.sheet);
  answer["missed"] = list_of(missed_pairs(job, result, truth), job.sheet);
  job.call.out.append(answer.dump() + '\n');
}

}  // namespace nearjoin::engine::matching
