#include "index/rules/clause_index.h"

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/coding.h"
#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/planner.h"

namespace nearjoin::index::rules {
namespace {

std::uint64_t word_at(std::string_view code, std::size_t number) {
  std::uint64_t word = 0;
  std::memcpy(&word, code.data() + number * sizeof word, sizeof word);
  return word;
}

// A code's signature is its words folded into one, which never moves two codes apart.
class CodeVerifier final : public keyed::Verifier {
 public:
  explicit CodeVerifier(unsigned bits) : words_(words_for(bits)) {}

  std::uint32_t size_of(std::string_view /*value*/) const override { return 1; }
  keyed::Sketch sketch(std::string_view value) override {
    keyed::Sketch sketch{1};
    for (unsigned word = 0; word < words_; ++word) sketch.signature ^= word_at(value, word);
    return sketch;
  }
  keyed::Sizes partners(std::uint32_t /*size*/, Distance /*limit*/) const override { return {1, 1}; }
  std::uint32_t most_flips(std::uint32_t /*size*/, std::uint32_t /*other_size*/,
                           Distance limit) const override {
    return std::min(limit.whole(), 64U);
  }

  void set_query(std::string_view query) override { query_ = query; }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    Distance found;
    for (unsigned word = 0; word < words_; ++word)
      found.numerator += std::popcount(word_at(query_, word) ^ word_at(value, word));
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double /*size*/, Distance /*limit*/) const override { return 5 + words_; }

  std::string example(std::uint32_t /*size*/, std::mt19937_64& random) const override {
    std::string code(words_ * sizeof(std::uint64_t), 0);
    for (char& byte : code) byte = static_cast<char>(random());
    return code;
  }

 private:
  unsigned words_;
  std::string_view query_;
};

// Deals a code's bits into pieces. Of radius + 1 pieces, near codes share one. Where those would be too short
// to select, there are half as many, and near codes have one that differs in a bit at most.
class CodePieces final : public keyed::KeyGenerator {
 public:
  CodePieces(unsigned bits, unsigned radius)
      : bits_(bits),
        flips_(bits / (radius + 1) < kSelectiveBits),
        pieces_(flips_ ? radius / 2 + 1 : radius + 1) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    for (unsigned piece = 0; piece < pieces_; ++piece) out.push_back({key_of(value, piece)});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    for (unsigned piece = 0; piece < pieces_; ++piece) {
      const std::uint32_t own = out.emplace_back(key_of(query.value, piece));
      for (unsigned bit = piece; flips_ && bit < bits_; bit += pieces_) out.push_back(own ^ mark_of(bit));
    }
  }
  double count_stored(std::uint32_t /*size*/) const override { return pieces_; }
  double count_probed(const keyed::Query& /*query*/) const override { return pieces_ + (flips_ ? bits_ : 0); }

 private:
  static constexpr unsigned kSelectiveBits = 16;

  static std::uint32_t mark_of(unsigned bit) { return keyed::key_of(bit + 1); }
  std::uint32_t key_of(std::string_view code, unsigned piece) const {
    std::uint32_t key = mark_of(kMaxBits + piece);
    for (unsigned bit = piece; bit < bits_; bit += pieces_)
      key ^= (word_at(code, bit / 64) >> bit % 64 & 1) != 0 ? mark_of(bit) : 0;
    return key;
  }

  unsigned bits_;
  bool flips_;
  unsigned pieces_;
};

// Returns null for a scheme that scans.
keyed::MakeKeyGenerator keys_in(const Scheme& scheme) {
  const auto* keyed = dynamic_cast<const keyed::HasKeyedTables*>(&scheme);
  return keyed != nullptr ? keyed->parts_of(0).make_generator : nullptr;
}

}  // namespace

std::unique_ptr<keyed::Verifier> verifier_of(const Settings& clause) {
  if (clause.metric->has_codes()) return std::make_unique<CodeVerifier>(clause.bits);
  return clause.metric->verifier(clause);
}

std::optional<nlohmann::json> plan_keys(const Settings& clause, const Workload& workload) {
  if (clause.algorithm == kNaive) return std::nullopt;
  if (clause.metric->has_codes()) return nlohmann::json::object();
  const Planning planning(clause, workload);
  std::optional<Plan> best;
  double least = 0;
  for (const SchemeFactory& factory : clause.metric->schemes()) {
    if (factory.algorithm == kNaive ||
        (clause.algorithm != kAutomatic && factory.algorithm != clause.algorithm))
      continue;
    Plan plan{factory.algorithm, factory.choose(planning)};
    const double time = factory.estimate(planning, plan.choices).nanoseconds;
    if ((best && time >= least) || !keys_in(*factory.make(clause, plan))) continue;
    best = std::move(plan);
    least = time;
  }
  if (!best) return std::nullopt;
  return plan_to_json(clause, *best);
}

keyed::MakeKeyGenerator keys_of(const Settings& clause, const nlohmann::json& plan) {
  if (clause.metric->has_codes()) {
    return [bits = clause.bits, radius = std::min(clause.threshold.whole(), clause.bits)] {
      return std::make_unique<CodePieces>(bits, radius);
    };
  }
  keyed::MakeKeyGenerator keys = keys_in(*make_scheme(clause, plan_from_json(clause, plan)));
  if (!keys) throw_damaged();
  return keys;
}

}  // namespace nearjoin::index::rules
