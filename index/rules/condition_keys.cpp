// A pair is blank if either row is. So every row is stored under one key and the blank ones under another
// too. A blank row probes the first, and any other row the second.

#include "index/rules/condition_keys.h"

#include <array>

#include "index/rules/clause_index.h"
#include "index/rules/value.h"

namespace nearjoin::index::rules {
namespace {

constexpr std::uint32_t kAnyRow = 0;
constexpr std::uint32_t kBlankRow = 1;

}  // namespace

ConditionKeys::ConditionKeys(const Rule& rule, Condition condition, const keyed::MakeKeyGenerator& of_clause)
    : clause_(rule.clauses[condition.clause]) {
  if (condition.is_blank) return;
  verifier_ = verifier_of(clause_.settings);
  generator_ = of_clause();
}

keyed::Query ConditionKeys::query_of(std::string_view value) const {
  const std::string_view part = part_of(value, clause_.part);
  const std::uint32_t size = verifier_->size_of(part);
  return {part, size, clause_.settings.threshold, verifier_->partners(size, clause_.settings.threshold)};
}

void ConditionKeys::stored(std::string_view value, std::vector<keyed::StoredKey>& out) {
  out.clear();
  const std::string_view part = part_of(value, clause_.part);
  if (!generator_) {
    out.push_back({kAnyRow});
    if (part.empty()) out.push_back({kBlankRow});
  } else if (!part.empty()) {
    generator_->add_stored(part, out);
  }
}

void ConditionKeys::probed(std::string_view value, std::vector<std::uint32_t>& out) {
  out.clear();
  const bool is_blank = part_of(value, clause_.part).empty();
  if (!generator_) {
    out.push_back(is_blank ? kAnyRow : kBlankRow);
  } else if (!is_blank) {
    generator_->add_probed(query_of(value), out);
  }
}

double ConditionKeys::count_stored(std::string_view value) const {
  const std::string_view part = part_of(value, clause_.part);
  if (!generator_) return part.empty() ? 2 : 1;
  return part.empty() ? 0 : generator_->count_stored(verifier_->size_of(part));
}

double ConditionKeys::count_probed(std::string_view value) const {
  if (!generator_) return 1;
  return part_of(value, clause_.part).empty() ? 0 : generator_->count_probed(query_of(value));
}

bool ConditionKeys::are_few() const {
  constexpr double kFew = 32;
  return !generator_ || stores_at_most(kFew);
}

bool ConditionKeys::is_single() const {
  return generator_ && clause_.settings.threshold.is_zero() && stores_at_most(1);
}

bool ConditionKeys::stores_at_most(double keys) const {
  return std::ranges::all_of(std::array<std::uint32_t, 4>{8, 24, 1000, kMaxValueSize},
                             [&](std::uint32_t size) { return generator_->count_stored(size) <= keys; });
}

}  // namespace nearjoin::index::rules
