#include <algorithm>

#include "index/rules/clause_index.h"
#include "index/rules/judge.h"
#include "index/rules/passes.h"
#include "index/rules/value.h"

namespace nearjoin::index::rules {
namespace {

// Its sketch is that of the pass's sketched clause, and its bounds are those of that clause's own threshold.
// A row that lacks the clause's part has the size 0, and no partners.
class RuleVerifier final : public keyed::Verifier {
 public:
  RuleVerifier(std::shared_ptr<const Rule> rule, std::span<const Pass> passes)
      : rule_(std::move(rule)), passes_(passes) {
    if (const auto sketched = passes.empty() ? std::nullopt : passes.back().sketched) {
      sketched_ = &rule_->clauses[*sketched];
      sketcher_ = verifier_of(sketched_->settings);
    }
  }

  std::uint32_t size_of(std::string_view value) const override {
    if (!sketcher_) return 1;
    const std::string_view part = part_of(value, sketched_->part);
    return part.empty() ? 0 : sketcher_->size_of(part);
  }
  keyed::Sketch sketch(std::string_view value) override {
    if (!sketcher_) return {1};
    const std::string_view part = part_of(value, sketched_->part);
    return part.empty() ? keyed::Sketch{} : sketcher_->sketch(part);
  }
  keyed::Sizes partners(std::uint32_t size, Distance /*limit*/) const override {
    if (!sketcher_ || size == 0) return {1, size};
    return sketcher_->partners(size, sketched_->settings.threshold);
  }
  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance /*limit*/) const override {
    return sketcher_ && size != 0 ? sketcher_->most_flips(size, other_size, sketched_->settings.threshold)
                                  : 0;
  }

  void set_query(std::string_view query) override { judge_.set_query(query); }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    judge_.set_other(value);
    if (!passes_.empty() && !is_owned()) return std::nullopt;
    if (!judge_.is_a_match()) return std::nullopt;
    const Distance found = judge_.distance();
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double /*size*/, Distance /*limit*/) const override {
    return 30 + 20 * static_cast<double>(rule_->clauses.size());
  }

  std::string example(std::uint32_t size, std::mt19937_64& random) const override {
    std::string value(1, 0);
    for (const Rule::Part& part : rule_->parts)
      put_bytes(value, verifier_of(rule_->clauses[part.clause].settings)->example(size, random));
    return value;
  }

 private:
  bool is_owned() {
    const auto meets = [this](const Pass& pass) {
      return std::ranges::all_of(pass.conditions, [this](Condition condition) {
        return condition.is_blank ? judge_.is_blank(condition.clause) : judge_.is_near(condition.clause);
      });
    };
    return meets(passes_.back()) && std::ranges::none_of(passes_.first(passes_.size() - 1), meets);
  }

  std::shared_ptr<const Rule> rule_;
  std::span<const Pass> passes_;
  Judge judge_{*rule_};
  const Rule::Clause* sketched_ = nullptr;
  std::unique_ptr<keyed::Verifier> sketcher_;
};

}  // namespace

std::unique_ptr<keyed::Verifier> make_verifier(std::shared_ptr<const Rule> rule,
                                               std::span<const Pass> passes) {
  return std::make_unique<RuleVerifier>(std::move(rule), passes);
}

}  // namespace nearjoin::index::rules
