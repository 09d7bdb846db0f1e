// The scheme of a rule: a keyed scheme for each of its passes, with one table each. No pair matches beyond
// the rule, so it needs no scan table for wider searches.

#include <algorithm>

#include "index/rules/clause_index.h"
#include "index/rules/condition_keys.h"
#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/stored_numbers.h"

namespace nearjoin::index::rules {
namespace {

using keyed::StoredKey;
using ClauseKeys = std::map<std::size_t, keyed::MakeKeyGenerator>;

// Keys made of keys: two rows share a combination if they share a key for each of the conditions.
class PassKeys final : public keyed::KeyGenerator {
 public:
  PassKeys(const Rule& rule, const Pass& pass, const ClauseKeys& of_clauses) {
    for (const Condition condition : pass.keyed) {
      if (!condition.is_blank && condition.clause == pass.sketched) sketched_ = conditions_.size();
      conditions_.emplace_back(rule, condition,
                               condition.is_blank ? nullptr : of_clauses.at(condition.clause));
    }
  }

  // An entry's size is that of the sketched clause, and so is its detail.
  void add_stored(std::string_view value, std::vector<StoredKey>& out) override {
    const std::size_t first = out.size();
    out.emplace_back();
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
      conditions_[i].stored(value, stored_);
      multiply(out, first, stored_, [&](StoredKey so_far, StoredKey next) {
        return StoredKey{combined(so_far.key, next.key), i == sketched_ ? next.detail : so_far.detail};
      });
    }
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    if (query.size == 0) return;
    const std::size_t first = out.size();
    out.emplace_back();
    for (ConditionKeys& condition : conditions_) {
      condition.probed(query.value, probed_);
      multiply(out, first, probed_, combined);
    }
  }

  double count_stored(std::uint32_t size) const override {
    return product([&](const ConditionKeys& keys) {
      return keys.generator() ? keys.generator()->count_stored(size) : 1;
    });
  }
  double count_probed(const keyed::Query& query) const override {
    return product([&](const ConditionKeys& keys) { return keys.count_probed(query.value); });
  }
  double count_entries(std::string_view value) const {
    return product([&](const ConditionKeys& keys) { return keys.count_stored(value); });
  }

  bool admits(const keyed::Query& query, std::uint32_t size, std::uint8_t detail) const override {
    if (!sketched_) return true;
    const ConditionKeys& keys = conditions_[*sketched_];
    return keys.generator()->admits(keys.query_of(query.value), size, detail);
  }

 private:
  static std::uint32_t combined(std::uint32_t so_far, std::uint32_t next) {
    return keyed::key_of(std::uint64_t{so_far} << 32 | next);
  }

  // Replaces the keys from `first` on with their combinations with each of the factors.
  template <typename Key, typename Combine>
  static void multiply(std::vector<Key>& keys, std::size_t first, const std::vector<Key>& factors,
                       Combine combine) {
    const std::size_t count = keys.size() - first;
    keys.resize(first + count * factors.size());
    for (std::size_t factor = factors.size(); factor-- > 0;) {
      for (std::size_t i = 0; i < count; ++i)
        keys[first + factor * count + i] = combine(keys[first + i], factors[factor]);
    }
  }

  template <typename Count>
  double product(Count count) const {
    double all = 1;
    for (const ConditionKeys& keys : conditions_) all *= count(keys);
    return all;
  }

  std::vector<ConditionKeys> conditions_;
  std::optional<std::size_t> sketched_;  // among them
  std::vector<StoredKey> stored_;
  std::vector<std::uint32_t> probed_;
};

// Prepares a pass's lookup only when its table is opened.
class PassLookup final : public Lookup {
 public:
  PassLookup(std::span<const std::unique_ptr<keyed::KeyedScheme>> passes, LookupSpec spec)
      : passes_(passes), spec_(std::move(spec)) {}

  Access open(unsigned table) override {
    open_ = passes_[table]->prepare(spec_);
    return open_->open(0);
  }
  bool scans(std::uint32_t query) const override { return open_->scans(query); }
  void add_probes(std::uint32_t query, ProbeQueue& out) override { open_->add_probes(query, out); }
  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    open_->match(buckets, origins, limits, out);
  }
  bool is_full() const override { return open_->is_full(); }
  void forget() override { open_->forget(); }

 private:
  std::span<const std::unique_ptr<keyed::KeyedScheme>> passes_;
  LookupSpec spec_;
  std::unique_ptr<Lookup> open_;
};

class PassScheme final : public Scheme, public keyed::HasKeyedTables {
 public:
  PassScheme(const Settings& settings, const Passes& planned)
      : rule_(settings.rule.rule), passes_(planned.passes) {
    for (const auto& [clause, plan] : planned.clause_plans)
      clause_keys_[clause] = keys_of(rule_->clauses[clause].settings, plan);
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      const bool has_keys = !passes_[i].keyed.empty();
      keyed::Parts parts{
          .make_verifier = [this, i] { return make_verifier(rule_, std::span(passes_).first(i + 1)); },
          .planned = kAnyDistance,
          .tables = {.keys = has_keys, .scan_table = !has_keys},
          .ranks_by_size = false};
      if (has_keys) {
        parts.make_generator = [this, i] {
          return std::make_unique<PassKeys>(*rule_, passes_[i], clause_keys_);
        };
        counters_.push_back(std::make_unique<PassKeys>(*rule_, passes_[i], clause_keys_));
      }
      schemes_.push_back(std::make_unique<keyed::KeyedScheme>(std::move(parts)));
    }
  }

  std::vector<TableShape> tables() const override { return std::vector(schemes_.size(), keyed::kShape); }
  double count_entries(std::string_view value) const override {
    double most = 1;
    for (const auto& counter : counters_)
      most = value.empty() ? most : std::max(most, counter->count_entries(value));
    return most;
  }
  void post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    schemes_[table]->post(0, values, refs, out);
  }
  Stretch visitors(ValueSpan values, Stretch posted) const override { return {posted.begin, values.size()}; }
  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    return std::make_unique<PassLookup>(schemes_, spec);
  }
  const keyed::Parts& parts_of(unsigned table) const override { return schemes_[table]->parts_of(0); }

 private:
  std::shared_ptr<const Rule> rule_;
  std::vector<Pass> passes_;
  ClauseKeys clause_keys_;
  std::vector<std::unique_ptr<keyed::KeyedScheme>> schemes_;  // for each pass
  std::vector<std::unique_ptr<const PassKeys>> counters_;     // for those that have keys
};

// A condition is stored as twice its clause, plus one if it is blank.
nlohmann::json numbers_of(std::span<const Condition> conditions) {
  nlohmann::json numbers = nlohmann::json::array();
  for (const auto [clause, is_blank] : conditions) numbers.push_back(2 * clause + (is_blank ? 1 : 0));
  return numbers;
}

std::vector<Condition> conditions_in(const nlohmann::json& json) {
  std::vector<std::uint16_t> numbers;
  read_wholes(json, numbers);
  std::vector<Condition> conditions(numbers.size());
  std::ranges::transform(numbers, conditions.begin(),
                         [](std::size_t number) { return Condition{number / 2, number % 2 != 0}; });
  return conditions;
}

bool fits(const Passes& planned, const Rule& rule) {
  const auto is_known = [&](Condition condition) { return condition.clause < rule.clauses.size(); };
  const auto has_keys = [&](Condition condition) {
    return is_known(condition) && (condition.is_blank || planned.clause_plans.contains(condition.clause));
  };
  const auto is_sound = [&](const Pass& pass) {
    return std::ranges::all_of(pass.conditions, is_known) && std::ranges::all_of(pass.keyed, has_keys) &&
           is_known({pass.sketched.value_or(0)});
  };
  return !planned.passes.empty() && std::ranges::all_of(planned.passes, is_sound) &&
         (planned.clause_plans.empty() || is_known({planned.clause_plans.rbegin()->first}));
}

}  // namespace

void Passes::save(nlohmann::json& object) const {
  for (const Pass& pass : passes) {
    nlohmann::json& saved = object["passes"].emplace_back();
    saved = {{"conditions", numbers_of(pass.conditions)}, {"keyed", numbers_of(pass.keyed)}};
    if (pass.sketched) saved["sketched"] = *pass.sketched;
  }
  object["clause_plans"] = clause_plans;
}

void Passes::load(const nlohmann::json& object) {
  for (const nlohmann::json& saved : object.at("passes")) {
    Pass& pass =
        passes.emplace_back(Pass{conditions_in(saved.at("conditions")), conditions_in(saved.at("keyed"))});
    if (saved.contains("sketched")) read_whole(saved["sketched"], pass.sketched.emplace());
  }
  object.at("clause_plans").get_to(clause_plans);
}

std::unique_ptr<Scheme> make_pass_scheme(const Settings& settings, const Passes& passes, Use /*use*/) {
  if (!fits(passes, *settings.rule.rule)) throw_damaged();
  return std::make_unique<PassScheme>(settings, passes);
}

}  // namespace nearjoin::index::rules
