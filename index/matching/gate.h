#pragma once

#include "index/matching/model.h"

// A learnt rule scores only the pairs that pass its gate: `among`, an `any` of `all`s that an index serves
// well.
namespace nearjoin::index::matching {

class PairSet {
 public:
  static constexpr std::size_t kWordPairs = 64;
  static std::size_t words_for(std::size_t pairs) { return (pairs + kWordPairs - 1) / kWordPairs; }

  explicit PairSet(std::size_t pairs = 0) : words_(words_for(pairs)) {}

  void add(std::size_t pair) { words_[pair / kWordPairs] |= std::uint64_t{1} << pair % kWordPairs; }
  bool has(std::size_t pair) const { return (words_[pair / kWordPairs] >> pair % kWordPairs & 1) != 0; }
  std::span<std::uint64_t> words() { return words_; }
  std::span<const std::uint64_t> words() const { return words_; }

 private:
  std::vector<std::uint64_t> words_;
};

// A clause that the gate may use, and what it does on the sample.
struct Condition {
  FieldSet fields = 0;  // that it looks at
  double keys = 1;      // of a row
  bool has_many_keys = false;
  PairSet holds;
  PairSet meets;  // at a key, and must then be read
};

// Lists the conditions of each `all`. Together they let nearly all of the sample's matches and near misses
// pass, at a cost that grows with the rows and not with their pairs.
std::vector<std::vector<std::size_t>> choose_gate(const Evidence& evidence,
                                                  std::span<const Condition> conditions,
                                                  std::span<const double> margins);

}  // namespace nearjoin::index::matching
