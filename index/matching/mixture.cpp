// Fellegi and Sunter weigh each level of a field by log2(m / u), where m is its share among matches and u its
// share among strangers. Here the pairs are a mixture of more classes than those two. A class of *siblings*
// is like a match in some fields and like strangers in the rest: a household shares an address, and a
// postcode brings its city. A pair matches if it is likelier a match than a member of each other class, and
// against one class only the fields that it does not share can tell. So each class gives a bar over those
// fields.
//
// Left to itself, expectation-maximisation turns the matches into whichever class is largest. So only the
// sizes of the classes are fitted that way. The matches are tied to *seeds*, which agree in the key and in
// most else, and a field's m comes from pairs that the other fields are sure of.

#include <map>
#include <numeric>

#include "base/parallel.h"
#include "index/matching/component.h"

namespace nearjoin::index::matching {
namespace {

constexpr std::size_t kMostClasses = 30;
// Errors replace at most this share of names. If more differ where all else agrees, they are siblings.
constexpr double kMostReplaced = 0.25;

struct Class {
  FieldSet shared = 0;
  double size = 0;  // in pairs
};

// How many pairs like a certain one each class would give.
struct Expectation {
  std::array<double, Survey::kMostFields> ratios{};  // of the pair's fields
  std::array<double, kMostClasses> of_siblings{};
  double of_matches = 0;
};

class Mixture {
 public:
  explicit Mixture(const Evidence& evidence)
      : survey_(evidence.survey), sample_(evidence.sample), key_(survey_.key) {
    for (std::size_t field = 0; field < survey_.fields.size(); ++field) {
      const Field& about = survey_.fields[field];
      if (about.columns.size() > 1) continue;
      Component& own = fields_.emplace_back(levels_of(about.kind), evidence.readings[field],
                                            evidence.rarity_of_others[field]);
      own.all = own.count([&](std::size_t pair) { return sample_.weights[pair]; });
      own.prior_strangers = about.distinct > 0.6 ? 300 : 10;
      own.set_u(own.all);
      own.bits = own.levels.trust * std::min(-std::log2(sum_of(own.u, own.levels.near)), 12.0);
      own.filled = sum_of(own.count([](std::size_t) { return 1; })) / static_cast<double>(pairs_);
    }
    everything_ = (FieldSet{1} << fields_.size()) - 1;
    if (key_ && survey_.fields[*key_].role != Field::Role::person) choose_between_names();
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      Component& own = fields_[field];
      const double replaced = field == key_ ? 0.01 : 0.15;
      for (std::size_t i = 0; i < own.u.size(); ++i)
        own.prior.push_back(std::lerp(own.levels.slips[i], own.u[i], replaced));
    }
    key_suffices_ = key_ && (fields_.size() == 1 || survey_.fields[*key_].role == Field::Role::company);
    key_is_text_ = key_ && survey_.fields[*key_].kind == Kind::text;
    key_is_a_thing_ = key_is_text_ && survey_.fields[*key_].role != Field::Role::person;
  }

  Model learn() {
    if (key_ && survey_.fields[*key_].role != Field::Role::none) find_idle_fields();
    for (std::size_t field = 0; field < fields_.size(); ++field) find_sibling_codes(field);
    plant_seeds();
    if (key_is_text_) find_sibling_texts();
    for (int round = 0; round < 3 && !key_suffices_; ++round) {
      if (round > 0) estimate_m();
      if (key_ && !key_is_text_) find_sibling_names();
      propose_classes();
      for (int step = 0; step < 7; ++step) fit_sizes(/*prunes=*/step >= 3);
    }
    return model();
  }

 private:
  // The share of the information in some fields that agrees, and how much of their usual information is
  // filled.
  std::pair<double, double> agreement(std::size_t pair, FieldSet among,
                                      const std::vector<double>& worth) const {
    double agreeing = 0;
    double filled = 1e-9;
    double usual = 1e-9;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (!has(among, field)) continue;
      agreeing += fields_[field].is_near(pair) ? worth[field] : 0;
      filled += fields_[field].level[pair] != kBlank ? worth[field] : 0;
      usual += worth[field] * fields_[field].filled;
    }
    return {agreeing / filled, filled / usual};
  }

  std::vector<double> worth_of_fields(bool by_hit_rate) const {
    std::vector<double> worth;
    for (const Component& field : fields_) worth.push_back(field.bits * (by_hit_rate ? field.hit_rate() : 1));
    return worth;
  }

  FieldSet all_but(std::size_t field) const { return everything_ & ~(FieldSet{1} << field); }

  // The odds of a match against strangers, from some fields.
  double odds_of(std::size_t pair, FieldSet among) const {
    double odds = matches_ / sample_.all_pairs;
    for (std::size_t field = 0; field < fields_.size(); ++field)
      odds *= has(among, field) ? fields_[field].ratio_of(pair) : 1;
    return odds;
  }

  // Of two names in a language that we do not know, the first name is the one that differs where the rest
  // agrees.
  void choose_between_names() {
    const std::optional<std::size_t> other = survey_.fields[*key_].swaps_with;
    if (!other) return;
    const std::vector<double> worth = worth_of_fields(/*by_hit_rate=*/false);
    const auto count_differing = [&](std::size_t name) {
      return fields_[name].count([&](std::size_t pair) {
        return pair < sample_.neighbours && agreement(pair, all_but(name), worth).first >= 0.6;
      })[0];
    };
    if (count_differing(*other) > count_differing(*key_)) key_ = other;
  }

  // Where many pairs share a name, and more besides than chance explains, a field that hardly ever agrees in
  // them is about the row and not about who it names: a time of entry, an amount, a note.
  void find_idle_fields() {
    std::vector<bool> is_sure(pairs_);
    double sure = 0;
    for (std::size_t pair = 0; pair < sample_.neighbours; ++pair) {
      double bits = 0;
      for (const Component& field : fields_) bits += field.level[pair] == field.levels.top() ? field.bits : 0;
      is_sure[pair] = fields_[*key_].is_near(pair) && bits > std::log2(sample_.all_pairs) + 6;
      sure += is_sure[pair] ? sample_.weights[pair] : 0;
    }
    if (sure < 10 + 0.03 * static_cast<double>(survey_.rows.size())) return;
    for (Component& field : fields_) {
      const Shares counts = field.count([&](std::size_t pair) { return is_sure[pair] ? 1 : 0; });
      const double by_chance = sum_of(field.u, field.levels.near);
      if (sum_of(counts, field.levels.near) < (by_chance + 0.1) * sum_of(counts)) field.bits = 0;
    }
  }

  // House and model numbers must be equal, if they often differ where the rest agrees. Codes that are all
  // distinct and have nothing in common are each shop's own, and tell nothing.
  void find_sibling_codes(std::size_t field) {
    const Field& about = survey_.fields[field];
    if (about.role != Field::Role::house_number && about.role != Field::Role::model_number) return;
    Component& own = fields_[field];
    const std::vector<double> worth = worth_of_fields(/*by_hit_rate=*/false);
    const Shares counts = own.count([&](std::size_t pair) {
      return pair < sample_.neighbours && fields_[*key_].is_near(pair) &&
             agreement(pair, all_but(field), worth).first >= 0.7;
    });
    const double differing = sum_of(counts, 0, own.levels.top());
    const bool are_private =
        about.is_unique && about.role == Field::Role::model_number && counts[0] > differing / 2;
    if (differing > 0.3 * sum_of(counts) && !are_private) own.least = own.levels.top();
    if (are_private) own.bits = 0;
  }

  bool is_vetoed(std::size_t pair) const {
    return std::ranges::any_of(fields_,
                               [&](const Component& field) { return field.level[pair] < field.least; });
  }

  void plant_seeds() {
    const std::vector<double> worth = worth_of_fields(/*by_hit_rate=*/false);
    match_chance_.assign(pairs_, 0);
    // A company may have more rows than a row has neighbours.
    for (std::size_t pair = 0; pair < (key_suffices_ ? pairs_ : sample_.neighbours); ++pair) {
      const auto [agreeing, filled] = agreement(pair, everything_, worth);
      if ((key_ && !fields_[*key_].is_near(pair)) || is_vetoed(pair)) continue;
      if (!key_suffices_ && (agreeing < 0.7 || agreeing * filled < 0.5)) continue;
      match_chance_[pair] = 1;
      seeds_ += sample_.weights[pair];
    }
    matches_ = seeds_ + 0.5;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      Component& own = fields_[field];
      own.set_m(own.count(
          [&](std::size_t pair) { return field != key_ ? match_chance_[pair] * count_of(pair) : 0; }));
    }
    estimate_u();
  }

  // What a pair counts as, where the size of the sample matters.
  double count_of(std::size_t pair) const { return sample_.weights[pair] / sample_.unit; }

  // Among the pairs that the other fields would let pass, matches thin out as the key's level falls. Where
  // the pairs grow too many instead, the siblings have begun.
  void find_sibling_texts() {
    // How many pairs a level may have, for each pair above it.
    constexpr std::array kMostForEachAbove{0.05, 0.05, 0.05, 0.07, 0.1, 0.2, 0.4, 0.8, 1.6, 5.0};
    constexpr double kFew = 3;
    Component& key = fields_[*key_];
    const Shares counts = key.count([&](std::size_t pair) {
      const bool would_pass =
          pair < sample_.neighbours && odds_of(pair, all_but(*key_)) * std::max(key.ratio_of(pair), 1.0) > 1;
      return would_pass ? count_of(pair) : 0;
    });
    // In a list of short words, many may be a slip apart.
    const bool is_crowded =
        survey_.fields[*key_].length < 12 &&
        counts.end()[-2] * sample_.unit > static_cast<double>(survey_.rows.size()) / 5 + kFew;
    const double leniency = key_suffices_ ? 0.3 : 1;  // as no other field has to agree
    std::size_t least = key.levels.top() - (is_crowded ? 0 : 1);
    while (least > 0 &&
           counts[least - 1] <= leniency * kMostForEachAbove[least - 1] * (sum_of(counts, least) + kFew))
      --least;
    while (least > 0 && least < key.levels.near && counts[least] > 2 * counts[least + 1] + kFew) ++least;
    key.least = least;

    Shares seeds = key.count(
        [&](std::size_t pair) { return is_vetoed(pair) ? 0 : match_chance_[pair] * count_of(pair); });
    for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] += 0.2 * seeds_ / sample_.unit * key.prior[i];
    key.set_m(seeds);
    key.weigh();
  }

  void find_sibling_names() {
    Component& key = fields_[*key_];
    const std::vector<double> worth = worth_of_fields(/*by_hit_rate=*/true);
    const Shares counts = key.count([&](std::size_t pair) {
      if (pair >= sample_.neighbours || odds_of(pair, all_but(*key_)) < 8) return 0.0;
      const auto [agreeing, filled] = agreement(pair, all_but(*key_), worth);
      return agreeing >= 0.9 && filled >= 0.6 ? count_of(pair) : 0;
    });
    has_sibling_names_ = counts[0] + 1 > kMostReplaced * (sum_of(counts) + 4) || sum_of(counts) == 0;
    key.set_m(has_sibling_names_ ? Shares(counts.size()) : counts);
    key.weigh();
  }

  // Siblings differ in the key. Without that they share less than half, or they would be matches that have
  // moved.
  bool can_be_siblings(FieldSet shared) const {
    double shared_worth = 0;
    double worth = 0;
    double other_bits = 0;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const Component& own = fields_[field];
      if (!has(shared, field) && own.least > 0) return true;
      worth += own.bits * own.filled * own.hit_rate();
      shared_worth += has(shared, field) ? own.bits * own.filled * own.hit_rate() : 0;
      other_bits += has(shared, field) ? 0 : own.bits * own.filled;
    }
    if (!key_ || has(shared, *key_)) return shared_worth < worth * (key_is_a_thing_ ? 0.8 : 0.5);
    return key_is_text_ || has_sibling_names_ ||
           other_bits > 1.7 * fields_[*key_].bits * fields_[*key_].filled;
  }

  // Starts from the ways of agreeing that are frequent and informative.
  void propose_classes() {
    std::map<FieldSet, double> promise;
    for (std::size_t pair = 0; pair < sample_.neighbours; ++pair) {
      FieldSet shared = 0;
      double bits = 0;
      for (std::size_t field = 0; field < fields_.size(); ++field) {
        if (!fields_[field].is_near(pair) || fields_[field].level[pair] < fields_[field].least) continue;
        shared |= FieldSet{1} << field;
        bits += fields_[field].bits;
      }
      if (std::popcount(shared) >= 2) promise[shared] += bits * bits;
    }
    if (key_ && fields_.size() > 1) promise[all_but(*key_)] = INFINITY;
    std::vector<std::pair<double, FieldSet>> ranked;
    for (const auto& [shared, score] : promise) {
      if (shared != everything_ && can_be_siblings(shared)) ranked.emplace_back(-score, shared);
    }
    std::ranges::sort(ranked);
    siblings_.clear();
    for (const auto& [score, shared] : std::span(ranked).first(std::min(ranked.size(), kMostClasses)))
      siblings_.push_back({shared, std::max(matches_, 10.0) / 4});
  }

  void expect(std::size_t pair, Expectation& out) const {
    double product = 1;
    for (std::size_t field = 0; field < fields_.size(); ++field)
      product *= out.ratios[field] = fields_[field].ratio_of(pair);
    for (std::size_t i = 0; i < siblings_.size(); ++i) {
      double expected = siblings_[i].size;
      for (FieldSet rest = siblings_[i].shared; rest != 0; rest &= rest - 1)
        expected *= out.ratios[std::countr_zero(rest)];
      out.of_siblings[i] = expected;
    }
    out.of_matches = matches_ * product;
  }

  // Shares the pairs out among the classes of siblings and, last, the matches. The parts are the same on any
  // number of threads, and so are the sums.
  std::vector<double> share_out_pairs() {
    constexpr std::size_t kPartPairs = 2048;
    const std::size_t classes = siblings_.size();
    std::vector<std::vector<double>> parts(pairs_ / kPartPairs + 1);
    parallel_for(parts.size(), [&](std::size_t part) {
      std::vector<double> sizes(classes + 1);
      Expectation expected;
      const std::span of_siblings = std::span(expected.of_siblings).first(classes);
      for (std::size_t pair = part * kPartPairs; pair < std::min((part + 1) * kPartPairs, pairs_); ++pair) {
        expect(pair, expected);
        const double all =
            std::accumulate(of_siblings.begin(), of_siblings.end(), expected.of_matches + sample_.all_pairs);
        const double share = sample_.weights[pair] / all;
        match_chance_[pair] = expected.of_matches / all;
        sizes.back() += share * expected.of_matches;
        for (std::size_t i = 0; i < classes; ++i) sizes[i] += share * of_siblings[i];
      }
      parts[part] = std::move(sizes);
    });
    std::vector<double> sums(classes + 1);
    for (const std::vector<double>& sizes : parts)
      std::ranges::transform(sums, sizes, sums.begin(), std::plus());
    return sums;
  }

  void fit_sizes(bool prunes) {
    const std::vector<double> sizes = share_out_pairs();
    matches_ = std::clamp(sizes.back(), seeds_ / 4, 2 * seeds_) + 0.5;
    // A class must be more than a pair or two, and more than the matches that happen to differ in the same
    // fields.
    for (std::size_t i = 0; i < siblings_.size(); ++i) siblings_[i].size = sizes[i] - 1.5 * sample_.unit;
    std::erase_if(siblings_, [&](const Class& siblings) {
      double by_chance = prunes ? matches_ : 0;
      for (std::size_t field = 0; field < fields_.size(); ++field) {
        const Component& own = fields_[field];
        if (!has(siblings.shared, field))
          by_chance *= field == key_ ? sum_of(own.m, 0, own.levels.near - 1) : 1 - own.hit_rate();
      }
      return siblings.size <= 3 * by_chance;
    });
    estimate_u();
  }

  // Some pairs always stay strangers, or a level that matches have taken would look ever more like theirs.
  void estimate_u() {
    parallel_for(fields_.size(), [&](std::size_t field) {
      Component& own = fields_[field];
      Shares counts =
          own.count([&](std::size_t pair) { return sample_.weights[pair] * (1 - match_chance_[pair]); });
      const double staying = key_suffices_ && field == key_ ? 0.01 : 0.125;
      for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = std::max(counts[i], staying * own.all[i]);
      own.set_u(counts);
      own.weigh();
    });
  }

  void estimate_m() {
    std::vector<Shares> counts;
    for (const Component& field : fields_) counts.emplace_back(field.levels.size());
    Expectation expected;
    for (std::size_t pair = 0; pair < sample_.neighbours; ++pair) {
      expect(pair, expected);
      const double of_matches = expected.of_matches;
      for (std::size_t field = 0; field < fields_.size(); ++field) {
        const double own = field == key_ ? 1 : expected.ratios[field];
        if (fields_[field].level[pair] == kBlank || of_matches / own < 9 * sample_.all_pairs) continue;
        double others = sample_.all_pairs;
        for (std::size_t i = 0; i < siblings_.size(); ++i)
          others += expected.of_siblings[i] / (has(siblings_[i].shared, field) ? own : 1);
        if (of_matches / own > 9 * others) counts[field][fields_[field].level[pair]] += count_of(pair);
      }
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const bool is_learnt_here = field == key_ ? key_is_text_ : fields_[field].least == 0;
      if (is_learnt_here && sum_of(counts[field]) >= 0.1 * fields_[field].filled * seeds_ / sample_.unit)
        fields_[field].set_m(counts[field]);
      fields_[field].weigh();
    }
  }

  // Each level's weight stands at the mean closeness of its pairs, and a veto ends at its level's edge.
  Curve curve_of(const Component& field) const {
    const std::vector<double>& edges = field.levels.edges;
    const Shares pairs = field.count([](std::size_t) { return 1; });
    const Shares sums = field.count([&](std::size_t pair) { return field.readings[pair].closeness; });
    Curve curve;
    const auto add = [&](double closeness, std::size_t level) {
      curve.points.push_back({closeness, std::log2(field.ratios[level])});
    };
    if (field.least > 0) {
      add(edges[field.least - 1] - 0.01, 0);
      add(edges[field.least - 1], field.least);
    } else {
      add(edges.size() == 1 ? -1 : edges[0] - std::min((edges[1] - edges[0]) / 2, std::abs(edges[0])), 0);
    }
    for (std::size_t level = field.least + 1; level <= field.levels.top(); ++level) {
      add(level == field.levels.top()
              ? edges.back()
              : (sums[level] + (edges[level - 1] + edges[level]) / 2) / (pairs[level] + 1),
          level);
    }
    if (field.rarity_of_others) curve.usual_weight = std::log2(field.usual_ratio);
    return curve;
  }

  Model model() const {
    Model model{.bars = {{~FieldSet{0}, std::log2(sample_.all_pairs / matches_)}}};
    for (const Component& field : fields_) model.curves.push_back(curve_of(field));
    model.curves.resize(survey_.fields.size(), {{{0, 0}, {1, 0}}});
    for (const Class& siblings : siblings_)
      model.bars.push_back({everything_ & ~siblings.shared, std::log2(siblings.size / matches_)});
    return model;
  }

  const Survey& survey_;
  const Sample& sample_;
  const std::size_t pairs_ = sample_.pairs.size();
  std::optional<std::size_t> key_;
  std::vector<Component> fields_;  // without the one that is the whole row
  FieldSet everything_ = 0;
  bool key_suffices_ = false;  // as a company's name does, which no other may have
  bool key_is_text_ = false;
  bool key_is_a_thing_ = false;  // and no person
  bool has_sibling_names_ = false;

  double seeds_ = 0;
  double matches_ = 0;
  std::vector<Class> siblings_;
  std::vector<double> match_chance_;  // by pair
};

}  // namespace

Model learn_from_mixture(const Evidence& evidence) { return Mixture(evidence).learn(); }

}  // namespace nearjoin::index::matching
