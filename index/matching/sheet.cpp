// Pairs the columns of two tables, likeliest pair first.

#include "index/matching/sheet.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/cancellation.h"
#include "base/hashing.h"
#include "base/text.h"
#include "index/matching/plain_words.h"

namespace nearjoin::index::matching {
namespace {

using formats::WholeTable;
using Hashes = std::vector<std::uint64_t>;

// What a column is called and what it holds. Its sets keep their smallest hashes, so that two columns keep
// the same ones of what they share, in whatever order their rows come.
struct Signature {
  static constexpr std::size_t kMostKept = 512;

  explicit Signature(const WholeTable::Column& column) {
    PlainWords plain;
    for_each_word(plain.of(column.name), [&](std::string_view word) { name += word; });
    for (std::size_t row = 0; row < column.kinds.size(); ++row) {
      const std::string_view text = plain.of(column[row].substr(0, column[row].find(' ', 200)));
      if (text.empty()) continue;
      ++filled;
      bytes += static_cast<double>(column[row].size());
      digits += static_cast<double>(std::ranges::count_if(text, is_digit)) / static_cast<double>(text.size());
      for_each_word(text, [&](std::string_view word) { words.push_back(hash_bytes(word)); });
      if (words.size() > 8 * kMostKept) settle();
    }
    settle();
  }

  void settle() {
    stop_if_cancelled();
    std::ranges::sort(words);
    words.erase(std::unique(words.begin(), words.end()), words.end());
    words.resize(std::min(words.size(), kMostKept));
  }

  std::string name;
  Hashes words;
  double filled = 0;
  double bytes = 0;
  double digits = 0;
};

// The share of the smaller vocabulary that the other has too.
double shared_words(const Hashes& one, const Hashes& other) {
  const auto limit_of = [](const Hashes& set) {
    return set.size() < Signature::kMostKept ? UINT64_MAX : set.back();
  };
  const std::uint64_t limit = std::min(limit_of(one), limit_of(other));
  const std::span ours(one.begin(), std::ranges::upper_bound(one, limit));
  const std::span theirs(other.begin(), std::ranges::upper_bound(other, limit));
  Hashes both;
  std::ranges::set_intersection(ours, theirs, std::back_inserter(both));
  return static_cast<double>(both.size()) / static_cast<double>(std::min(ours.size(), theirs.size()) + 1);
}

// Is 0 for columns that do not belong together.
double likeness(const Signature& one, const Signature& other) {
  if (one.filled == 0 || other.filled == 0) return 0;
  const auto [shorter, longer] = std::minmax({one.bytes / one.filled, other.bytes / other.filled});
  const double shape =
      std::sqrt(shorter / longer) * (1 - std::abs(one.digits / one.filled - other.digits / other.filled));
  const bool is_same_name = !one.name.empty() && one.name == other.name && !is_digit(one.name[0]);
  const bool is_like_name =
      std::min(one.name.size(), other.name.size()) >= 3 &&
      (one.name.find(other.name) != std::string::npos || other.name.find(one.name) != std::string::npos);
  const auto [fewer, more] = std::minmax({one.words.size(), other.words.size()});
  const double shared = shared_words(one.words, other.words) *
                        std::pow(static_cast<double>(fewer) / static_cast<double>(more), 0.25);
  if (!is_same_name && shared * shape < 0.1 && !(is_like_name && shape > 0.6)) return 0;
  return 2 * shared * shape + shape / 2 + (is_same_name ? 1 : is_like_name ? 0.3 : 0);
}

std::vector<Signature> signatures_of(const WholeTable& table) {
  std::vector<Signature> signatures;
  for (const WholeTable::Column& column : table.columns) signatures.emplace_back(column);
  if (table.id_column) signatures[*table.id_column].filled = 0;
  return signatures;
}

// Lists the second table's columns for each of the first.
std::vector<std::vector<std::size_t>> pair_columns(const WholeTable& first, const WholeTable& second,
                                                   std::span<const NamePair> map) {
  std::vector<std::vector<std::size_t>> partners(first.columns.size());
  std::vector<bool> is_taken(second.columns.size());
  for (const auto& [ours, theirs] : map)
    is_taken[partners[first.require(ours, "map")].emplace_back(second.require(theirs, "map"))] = true;

  const std::vector<Signature> ours = signatures_of(first);
  const std::vector<Signature> theirs = signatures_of(second);
  std::vector<std::tuple<double, std::size_t, std::size_t>> offers;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    stop_if_cancelled();
    for (std::size_t j = 0; j < theirs.size(); ++j) {
      if (const double like = likeness(ours[i], theirs[j]); like > 0) offers.emplace_back(-like, i, j);
    }
  }
  std::ranges::sort(offers);
  for (const auto& [unlike, i, j] : offers) {
    if (!partners[i].empty() || is_taken[j]) continue;
    partners[i].push_back(j);
    is_taken[j] = true;
  }

  // What is left may be a further part of a longer column, as a first name is of a name.
  for (const auto& [unlike, i, j] : offers) {
    if (is_taken[j] || partners[i].size() > 3 || shared_words(ours[i].words, theirs[j].words) < 0.3) continue;
    double length = theirs[j].bytes / theirs[j].filled;
    for (const std::size_t part : partners[i])
      length += theirs[part].bytes / std::max(theirs[part].filled, 1.0);
    if (length > 1.2 * ours[i].bytes / ours[i].filled) continue;
    partners[i].insert(std::ranges::upper_bound(partners[i], j), j);
    is_taken[j] = true;
  }
  return partners;
}

WholeTable::Column joined(const WholeTable& table, std::span<const std::size_t> parts) {
  WholeTable::Column whole;
  for (const std::size_t part : parts) append_part(whole.name, table.columns[part].name);
  std::string cell;
  for (std::size_t row = 0; row < table.size(); ++row) {
    cell.clear();
    for (const std::size_t part : parts) append_part(cell, table.columns[part][row]);
    whole.cells.push_back(cell);
    whole.kinds.push_back(cell.empty() ? WholeTable::CellKind::blank : WholeTable::CellKind::text);
  }
  return whole;
}

}  // namespace

Sheet::Sheet(const WholeTable& first, const WholeTable& second, std::span<const NamePair> map)
    : first_(first), second_(&second) {
  for (const std::vector<std::size_t>& parts : pair_columns(first, second, map)) {
    below_.push_back(parts.empty()       ? nullptr
                     : parts.size() == 1 ? &second.columns[parts[0]]
                                         : &joined_.emplace_back(joined(second, parts)));
  }
}

bool Sheet::is_list(std::size_t column, std::size_t row) const {
  const WholeTable::Column* cells = is_in_first(row) ? &first_.columns[column] : below_[column];
  return cells != nullptr &&
         cells->kinds[is_in_first(row) ? row : row - first_.size()] == WholeTable::CellKind::list;
}

std::string_view Sheet::read_as(std::size_t column, std::size_t row) const {
  const WholeTable::Column* cells = is_in_first(row) ? &first_.columns[column] : below_[column];
  if (cells == nullptr || cells->read_as.empty()) return {};
  return cells->read_as[is_in_first(row) ? row : row - first_.size()];
}

}  // namespace nearjoin::index::matching
