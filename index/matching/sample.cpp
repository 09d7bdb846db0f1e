#include "index/matching/sample.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>
#include <random>

#include "base/cancellation.h"
#include "base/hashing.h"
#include "base/lists_by_key.h"
#include "base/parallel.h"
#include "index/matching/plain_words.h"

namespace nearjoin::index::matching {
namespace {

constexpr std::size_t kMostRowsWithGrams = 20'000;
constexpr std::size_t kMostTokensOfACell = 64;
constexpr std::size_t kEntriesForAQuery = 4000;
constexpr float kCloseCosine = 0.45F;
constexpr std::size_t kMostPairsOfAKind = 20'000;  // close, distant or random

struct Neighbour {
  NodePair pair;
  float cosine;
};

// A stretch of the survey's rows. They are in the order of their hashes, so any stretch is a fair sample.
struct Rows {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::uint32_t size() const { return end - begin; }
  Rows first(std::size_t count) const {
    return {begin, begin + static_cast<std::uint32_t>(std::min<std::size_t>(count, size()))};
  }
};

// An inverted index of each row's words and, in a small table, of their runs of three letters too.
class TokenIndex {
 public:
  explicit TokenIndex(const Survey& survey)
      : slots_(std::bit_ceil(std::min<std::size_t>(64 * survey.rows.size(), 1 << 23))),
        rows_(list_tokens(survey)),
        entries_(tokens_, slots_),
        inverse_lengths_(survey.rows.size()) {
    for_each_slice(survey.rows.size(), [&](std::size_t begin, std::size_t end) {
      for (std::uint32_t row = begin; row < end; ++row) {
        float squares = 1e-9F;
        for (const std::uint32_t token : tokens_of(row)) squares += square_of(token);
        inverse_lengths_[row] = 1 / std::sqrt(squares);
      }
    });
  }

  // Appends each query's nearest rows among the others, in no order.
  void find(Rows queries, Rows others, std::size_t wanted, std::vector<Neighbour>& out) const {
    std::mutex mutex;
    for_each_slice(queries.size(), [&](std::size_t begin, std::size_t end) {
      std::vector<float> products(inverse_lengths_.size());
      std::vector<Neighbour> met;
      for (std::size_t i = begin; i < end; ++i) {
        stop_if_cancelled();
        meet(queries.begin + i, others, products, met);
        const auto last = met.begin() + static_cast<std::ptrdiff_t>(std::min(wanted, met.size()));
        std::ranges::partial_sort(met, last, std::greater(), &Neighbour::cosine);
        const std::scoped_lock lock(mutex);
        out.insert(out.end(), met.begin(), last);
      }
    });
  }

 private:
  // Sets `met` to the rows that share the query's rarest tokens. `products` is zero before and after.
  void meet(std::uint32_t query, Rows others, std::span<float> products, std::vector<Neighbour>& met) const {
    std::vector<std::uint32_t> tokens(tokens_of(query).begin(), tokens_of(query).end());
    std::ranges::sort(tokens, {},
                      [&](std::uint32_t token) { return std::pair(entries_.of(token).size(), token); });
    met.clear();
    std::size_t left = kEntriesForAQuery;
    for (const std::uint32_t token : tokens) {
      const auto entries = entries_.of(token).first(std::min(entries_.of(token).size(), left));
      if (entries.size() < entries_.of(token).size() && !met.empty()) break;
      left -= entries.size();
      const float square = square_of(token);
      for (const std::uint32_t entry : entries) {
        const std::uint32_t row = rows_[entry];
        if (row < others.begin || row >= others.end || row == query) continue;
        if (products[row] == 0) met.push_back({{std::min(query, row), std::max(query, row)}, 0});
        products[row] += square;
      }
    }
    for (auto& [pair, cosine] : met) {
      const std::uint32_t row = pair.a == query ? pair.b : pair.a;
      cosine = std::exchange(products[row], 0) * inverse_lengths_[row] * inverse_lengths_[query];
    }
  }

  // Returns the row of each token.
  std::vector<std::uint32_t> list_tokens(const Survey& survey) {
    std::vector<std::uint32_t> rows;
    std::string joined;
    for (std::uint32_t row = 0; row < survey.rows.size(); ++row) {
      if (row % 1024 == 0) stop_if_cancelled();
      for (const Field& field : survey.fields) {
        if (field.columns.size() > 1) continue;
        const std::size_t most = tokens_.size() + kMostTokensOfACell;
        const auto add = [&](std::string_view token) {
          if (tokens_.size() < most) tokens_.push_back(hash_bytes(token) & (slots_ - 1));
        };
        joined.clear();
        std::ranges::remove_copy(field.plain[row], std::back_inserter(joined), ' ');
        if (!field.has_words() && !joined.empty()) add(joined);
        if (field.has_words() || field.kind == Kind::word) for_each_word(field.plain[row], add);
        if (survey.rows.size() > kMostRowsWithGrams || field.kind == Kind::prose) continue;
        for (std::size_t at = 0; at + 3 <= joined.size(); ++at) add(std::string_view(joined).substr(at, 3));
      }
      const auto first = tokens_.begin() + static_cast<std::ptrdiff_t>(starts_.back());
      std::sort(first, tokens_.end());
      tokens_.erase(std::unique(first, tokens_.end()), tokens_.end());
      starts_.push_back(tokens_.size());
      rows.resize(tokens_.size(), row);
    }
    return rows;
  }

  std::span<const std::uint32_t> tokens_of(std::uint32_t row) const {
    return std::span(tokens_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }
  float square_of(std::uint32_t token) const {
    const float weight =
        std::log2(static_cast<float>(starts_.size() + 20) / static_cast<float>(entries_.of(token).size()));
    return weight * weight;
  }

  std::size_t slots_;  // that tokens are hashed to
  std::vector<std::uint32_t> tokens_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::uint32_t> rows_;
  ListsByKey entries_;
  std::vector<float> inverse_lengths_;
};

std::uint64_t number_of(NodePair pair) { return std::uint64_t{pair.a} << 32 | pair.b; }

void add_neighbours(const std::vector<Neighbour>& found, double weight, bool thins, std::mt19937_64& random,
                    Sample& sample) {
  const auto is_close = [](const Neighbour& one) { return one.cosine >= kCloseCosine; };
  const auto close = static_cast<double>(std::ranges::count_if(found, is_close));
  const auto step_for = [&](double count) { return thins ? std::max(count / kMostPairsOfAKind, 1.0) : 1; };
  sample.unit = weight * step_for(close);
  for (const Neighbour& one : found) {
    const double step = step_for(is_close(one) ? close : static_cast<double>(found.size()) - close);
    if (static_cast<double>(random() >> 11) * 0x1p-53 * step >= 1) continue;
    sample.pairs.push_back(one.pair);
    sample.weights.push_back(weight * step);
  }
  sample.neighbours = sample.pairs.size();
}

void add_strangers(const std::vector<Neighbour>& found, Rows queries, Rows others, std::mt19937_64& random,
                   Sample& sample) {
  const double rest = sample.all_pairs - std::accumulate(sample.weights.begin(), sample.weights.end(), 0.0);
  for (std::size_t left = std::min<double>(kMostPairsOfAKind, 2 * rest + 0.5); rest > 0 && left > 0; --left) {
    const std::uint32_t one = queries.begin + random() % queries.size();
    const std::uint32_t other = others.begin + random() % others.size();
    const NodePair pair{std::min(one, other), std::max(one, other)};
    if (one != other && !std::ranges::binary_search(found, number_of(pair), {}, [](const Neighbour& near) {
          return number_of(near.pair);
        }))
      sample.pairs.push_back(pair);
  }
  sample.weights.resize(sample.pairs.size(), rest / static_cast<double>(std::max<std::size_t>(
                                                        sample.pairs.size() - sample.neighbours, 1)));
}

}  // namespace

Sample sample_pairs(const Survey& survey) {
  const auto count = static_cast<std::uint32_t>(survey.rows.size());
  const bool has_two = survey.has_two_tables();
  Rows smaller{0, static_cast<std::uint32_t>(survey.in_first)};
  Rows larger = has_two ? Rows{smaller.end, count} : smaller;
  if (larger.size() < smaller.size()) std::swap(smaller, larger);
  const Rows queries = smaller.first(std::clamp<std::size_t>(count / 25, has_two ? 6000 : 3000, 30'000));
  const double share = static_cast<double>(queries.size()) / smaller.size();

  std::vector<Neighbour> found;
  const TokenIndex index(survey);
  const std::size_t wanted = has_two ? 10 : 30;
  index.find(queries, larger, wanted, found);
  if (has_two && share == 1 && larger.size() <= 6000) index.find(larger, smaller, wanted, found);
  std::ranges::sort(found, {},
                    [](const Neighbour& one) { return std::pair(number_of(one.pair), -one.cosine); });
  const auto repeats =
      std::ranges::unique(found, {}, [](const Neighbour& one) { return number_of(one.pair); });
  found.erase(repeats.begin(), repeats.end());

  // Within one table, a pair is found if either of its rows is asked about.
  const double chance = has_two ? share : 1 - (1 - share) * (1 - share);
  Sample sample{.all_pairs = has_two ? static_cast<double>(smaller.size()) * larger.size()
                                     : std::max(count * (count - 1.0) / 2, 1.0)};
  std::vector<Neighbour> with_copies = found;
  for (std::uint32_t row = 0; row < chance * count && !has_two; ++row) {
    if (!survey.has_copies[row]) continue;
    with_copies.push_back({{row, row}, 1});
    sample.all_pairs += 1 / chance;
  }
  std::mt19937_64 random(1);
  add_neighbours(with_copies, 1 / chance, /*thins=*/!has_two, random, sample);
  add_strangers(found, queries, larger, random, sample);
  return sample;
}

}  // namespace nearjoin::index::matching
