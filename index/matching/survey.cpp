#include "index/matching/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/hashing.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/named_cells.h"
#include "index/matching/hashed_rows.h"
#include "index/matching/plain_words.h"

namespace nearjoin::index::matching {
namespace {

constexpr std::size_t kSampleRows = 2000;  // of each table
constexpr std::size_t kFewRows = 20;       // among which a column may be constant or unique by chance

// Fills in the survey's rows, from a hash of each row of the sheet.
template <typename HashOfCell>
void list_distinct_rows(const Sheet& sheet, std::size_t width, const HashOfCell& hash_of_cell,
                        Survey& survey) {
  const std::vector<HashedRow> hashed = rows_by_hash(sheet, [&](std::size_t row) {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < width; ++i)
      hash = std::rotl(hash, 23) * 0x9e3779b97f4a7c15 + hash_of_cell(i, row);
    return hash;
  });
  survey.rows.clear();
  survey.has_copies.clear();
  survey.place_of_row.resize(sheet.size());
  for (std::size_t i = 0; i < hashed.size(); ++i) {
    const auto [hash, row] = hashed[i];
    if (i > 0 && hash == hashed[i - 1].hash) {
      survey.has_copies.back() = true;
    } else {
      survey.rows.push_back(row);
      survey.has_copies.push_back(false);
    }
    survey.place_of_row[row] = survey.rows.size() - 1;
    if (sheet.is_in_first(row)) survey.in_first = survey.rows.size();
  }
}

std::vector<std::uint32_t> sample_of(const Survey& survey) {
  const auto second = survey.rows.begin() + static_cast<std::ptrdiff_t>(survey.in_first);
  std::vector<std::uint32_t> sample;
  for (const std::span table : {std::span(survey.rows.begin(), second), std::span(second, survey.rows.end())})
    std::ranges::copy(table.first(std::min(table.size(), kSampleRows)), std::back_inserter(sample));
  return sample;
}

bool has_word(std::string_view plain, std::string_view word) {
  bool found = false;
  for_each_word(plain, [&](std::string_view own) { found |= own == word; });
  return found;
}

// Whether the other columns make up most of this one, as first and last names do a full name.
bool is_composite(const Profile& whole, std::span<const Profile> profiles) {
  const auto lies_within = [&](const Profile& part) {
    double both = 0;
    double within = 0;
    for (std::size_t i = 0; i < whole.plain.size() && both < 300; ++i) {
      if (whole.plain[i].empty() || part.plain[i].empty()) continue;
      bool has_all = true;
      for_each_word(part.plain[i],
                    [&](std::string_view word) { has_all = has_all && has_word(whole.plain[i], word); });
      ++both;
      within += has_all ? 1 : 0;
    }
    return both > 10 && within > 0.9 * both;
  };
  std::vector<const Profile*> parts;
  for (const Profile& part : profiles) {
    if (&part != &whole && part.length <= whole.length && lies_within(part)) parts.push_back(&part);
  }
  double bytes = 0;
  double explained = 0;
  for (std::size_t i = 0; i < whole.plain.size() && !parts.empty(); ++i) {
    for_each_word(whole.plain[i], [&](std::string_view word) {
      const auto has_it = [&](const Profile* part) { return has_word(part->plain[i], word); };
      bytes += static_cast<double>(word.size());
      explained += std::ranges::any_of(parts, has_it) ? static_cast<double>(word.size()) : 0;
    });
  }
  return explained > 0.75 * bytes;
}

// As text, such a column would set apart the rows that mean the same, and join some that do not.
bool has_mixed_readings(const Sheet& sheet, std::size_t column) {
  std::map<std::string_view, std::size_t> counts;
  std::size_t all = 0;
  std::size_t commonest = 0;
  for (std::size_t row = 0; row < sheet.size(); ++row) {
    const std::string_view read_as = sheet.read_as(column, row);
    if (read_as.empty()) continue;
    ++all;
    commonest = std::max(commonest, ++counts[read_as]);
  }
  return 10 * commonest < 9 * all;
}

bool holds_people(const Profile& profile) {
  return profile.given_names > 0.15 && profile.streets <= 0.5 && profile.words < 3.5 &&
         profile.legal_forms <= 0.3;
}

// Two such columns side by side are likely a person's names, in a language that we have no names of.
bool may_be_a_name(const Profile& profile) {
  return profile.kind == Kind::word && profile.words < 1.3 && profile.filled > 0.7 && profile.chance < 0.02 &&
         profile.streets < 0.1;
}

// Whether the rows are these companies, and not their people or their products.
bool names_the_rows_companies(const Profile& company, std::span<const Profile> profiles) {
  return company.legal_forms > 0.3 && std::ranges::none_of(profiles, [&](const Profile& other) {
           const bool is_a_name = (other.kind == Kind::word || other.kind == Kind::text) &&
                                  other.digits < 0.25 && other.leading_digits < 0.5 && other.streets < 0.3 &&
                                  other.legal_forms <= 0.3;
           // A few full names that recur among many companies are the people who look after them.
           if (holds_people(other) && other.filled > 0.8)
             return other.kind == Kind::word || other.distinct > company.distinct / 4;
           return (is_a_name || other.kind == Kind::email) && other.filled > 0.8 &&
                  other.distinct > 1.3 * company.distinct;
         });
}

// First names come first, then names of companies, and then the text that tells most rows apart. Addresses
// and people more often belong to a thing than name it, and names tend to stand on the left.
std::optional<std::size_t> key_among(std::span<const Profile> profiles) {
  const bool has_emails = std::ranges::count(profiles, Kind::email, &Profile::kind) > 0;  // as people do
  std::optional<std::size_t> key;
  double best = -std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    const Profile& profile = profiles[i];
    const bool is_word = profile.kind == Kind::word;
    if (!is_word && profile.kind != Kind::text) continue;
    if (profile.filled <= 0.5 || (profile.chance >= 0.1 && profile.distinct < 0.3 && profiles.size() > 1))
      continue;
    double promise = std::log2(profile.filled * profile.distinct) - 0.15 * static_cast<double>(i);
    if (profile.given_names > 0.15) promise -= 1;
    if (profile.leading_digits > 0.5 || profile.streets > 0.5) promise -= 2;
    if (may_be_a_name(profile) && i + 1 < profiles.size() && may_be_a_name(profiles[i + 1])) promise += 5;
    if (has_emails && holds_people(profile)) promise += 20;
    if (is_word && holds_people(profile)) promise += 100 + 10 * profile.given_names;
    if (names_the_rows_companies(profile, profiles))
      promise += 50 + 10 * profile.legal_forms * profile.filled;
    if (promise <= best) continue;
    key = i;
    best = promise;
  }
  return key;
}

class Surveyor {
 public:
  explicit Surveyor(const Sheet& sheet) : sheet_(sheet) {}

  Survey run(std::span<const std::string> names) {
    std::vector<std::size_t> columns;
    for (const std::string& name : names) columns.push_back(sheet_.first().require(name, "fields"));
    for (std::size_t i = 0; i < sheet_.first().columns.size() && names.empty(); ++i) {
      if (i != sheet_.first().id_column) columns.push_back(i);
    }
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());

    list_distinct_rows(
        sheet_, columns.size(),
        [&](std::size_t i, std::size_t row) { return hash_bytes(sheet_.cell(columns[i], row)); }, survey_);
    consider_all(columns, /*are_named=*/!names.empty());
    if (names.empty()) leave_out_composites();
    if (profiles_.empty()) refuse_all();

    if (profiles_.size() == 1 && profiles_[0].kind == Kind::word) profiles_[0].kind = Kind::text;
    survey_.key = key_among(profiles_);
    for (std::size_t i = 0; i < profiles_.size(); ++i) survey_.fields.push_back(field_for(i));
    pair_names();
    read_fields();
    return std::move(survey_);
  }

 private:
  const std::string& name_of(const Profile& profile) const {
    return sheet_.first().columns[profile.column].name;
  }

  // Only a few profiles are made at once, since each holds its sample.
  void consider_all(std::span<const std::size_t> columns, bool are_named) {
    const std::vector<std::uint32_t> sample = sample_of(survey_);
    while (!columns.empty()) {
      std::vector<std::optional<Profile>> some(std::min(columns.size(), Survey::kMostFields));
      parallel_for(some.size(), [&](std::size_t i) { some[i].emplace(sheet_, columns[i], sample); });
      for (std::optional<Profile>& profile : some) consider(std::move(profile).value(), are_named);
      columns = columns.subspan(some.size());
    }
  }

  void consider(Profile profile, bool is_named) {
    const std::string& name = name_of(profile);
    const bool has_many_rows = profile.filled * static_cast<double>(profile.plain.size()) >= kFewRows;
    const bool may_be_an_id = profile.kind == Kind::code || formats::is_named_like_an_id(name);
    const Uniqueness uniqueness =
        may_be_an_id ? uniqueness_of(sheet_, profile.column, survey_.rows) : Uniqueness{};
    const bool is_an_id =
        uniqueness.is_counter || (uniqueness.is_unique && formats::is_named_like_an_id(name));

    std::string_view reason;
    if (name.empty()) {
      reason = "it has no name";
    } else if (std::ranges::count(sheet_.first().columns, name, &formats::WholeTable::Column::name) > 1) {
      reason = "another column has its name";
    } else if (profile.filled == 0) {
      reason = "it is empty";
    } else if (sheet_.second() != nullptr && sheet_.below(profile.column) == nullptr) {
      reason = "the other table has nothing like it";
      if (!profile.has_lists && (profile.kind == Kind::word || profile.kind == Kind::text))
        unpaired_.push_back(profile.column);
    } else if (profile.is_rounded) {
      reason = "a spreadsheet has rounded its codes";
    } else if (has_mixed_readings(sheet_, profile.column)) {
      reason = "its values follow several conventions, which only a given rule can tell apart";
    } else if (!is_named && is_an_id) {
      reason = "it is an id";
    } else if (!is_named && sheet_.first().is_a_mark(profile.column)) {
      reason = "an earlier match has added it";
    } else if (profile.chance >= 1 && has_many_rows) {
      reason = "it is the same in every row";
    }
    if (!reason.empty()) return survey_.left_out.push_back({name, reason});
    if (uniqueness.is_unique && has_many_rows) unique_.push_back(profile.column);
    profiles_.push_back(std::move(profile));
    if (profiles_.size() > Survey::kMostFields)
      leave_out(
          std::ranges::min_element(profiles_.rbegin(), profiles_.rend(), {}, &Profile::information).base() -
              1,
          "other columns tell more");
  }

  void leave_out(std::vector<Profile>::iterator profile, std::string_view reason) {
    survey_.left_out.push_back({name_of(*profile), reason});
    profiles_.erase(profile);
  }

  void leave_out_composites() {
    while (true) {
      auto longest = profiles_.end();
      for (auto profile = profiles_.begin(); profile != profiles_.end(); ++profile) {
        stop_if_cancelled();
        if (profile->kind != Kind::prose &&
            (longest == profiles_.end() || profile->length >= longest->length) &&
            is_composite(*profile, profiles_))
          longest = profile;
      }
      if (longest == profiles_.end()) return;
      leave_out(longest, "it repeats other columns");
    }
  }

  [[noreturn]] void refuse_all() const {
    constexpr std::size_t kMostListed = 20;
    std::string message = "there is nothing to match on";
    if (survey_.left_out.empty()) message += ": the rows have only ids";
    for (std::size_t i = 0; i < std::min(survey_.left_out.size(), kMostListed); ++i) {
      message += fmt::format("{} {} is left out since {}", i == 0 ? ":" : ";",
                             excerpt(survey_.left_out[i].column), survey_.left_out[i].reason);
    }
    if (sheet_.second() != nullptr) message += "; pair the columns with ⟦map⟧";
    throw Error(ErrorCode::bad_value, message);
  }

  Field::Role role_of(std::size_t i) const {
    const Profile& profile = profiles_[i];
    if (!survey_.key) return Field::Role::none;
    const Profile& key = profiles_[*survey_.key];
    if (holds_people(key)) return i == survey_.key ? Field::Role::person : Field::Role::none;
    if (i == survey_.key)
      return names_the_rows_companies(profile, profiles_) ? Field::Role::company : Field::Role::none;
    const auto is_street = [&](std::size_t other) {
      return other < profiles_.size() && profiles_[other].streets > 0.3;
    };
    if (profile.is_short_number && (is_street(i - 1) || is_street(i + 1))) return Field::Role::house_number;
    return profile.is_model_number && key.legal_forms <= 0.3 ? Field::Role::model_number : Field::Role::none;
  }

  Field field_for(std::size_t i) const {
    const Profile& profile = profiles_[i];
    Field field{{profile.column},  profile.kind,
                role_of(i),        profile.convention,
                profile.length,    profile.distinct,
                profile.has_lists, std::ranges::count(unique_, profile.column) > 0};
    // Word by word, "+1 212 555 0134" is near "2125550134".
    if (field.role == Field::Role::company || profile.is_spaced_at_will) field.kind = Kind::text;
    if (field.is_unique && field.kind == Kind::code && field.role == Field::Role::none)
      field.kind = Kind::unique;
    return field;
  }

  // A key of one word is a name, and a word beside it that is as varied is the other name.
  void pair_names() {
    std::vector<Field>& fields = survey_.fields;
    if (!survey_.key || fields[*survey_.key].kind != Kind::word) return;
    const std::size_t key = *survey_.key;
    for (const std::size_t other : {key + 1, key - 1, key + 2}) {
      if (other >= fields.size() || fields[other].kind != Kind::word || profiles_[other].filled < 0.5 ||
          (profiles_[other].chance > 0.05 && profiles_[other].distinct < 0.5))
        continue;
      fields[key].swaps_with = other;
      fields[other].swaps_with = key;
      return;
    }
  }

  void read_fields() {
    std::vector<Field>& fields = survey_.fields;
    if (sheet_.second() != nullptr) add_whole_row();
    std::vector<Strings> all(fields.size());
    parallel_for(fields.size(), [&](std::size_t i) {
      PlainWords plain;
      std::string text;
      for (std::size_t row = 0; row < sheet_.size(); ++row) {
        if (row % 1024 == 0) stop_if_cancelled();
        text.clear();
        for (const std::size_t column : fields[i].columns) append_part(text, sheet_.cell(column, row));
        all[i].push_back(plain.of(text));
      }
    });
    list_distinct_rows(
        sheet_, fields.size(), [&](std::size_t i, std::size_t row) { return hash_bytes(all[i][row]); },
        survey_);
    parallel_for(fields.size(), [&](std::size_t i) {
      for (const std::uint32_t row : survey_.rows) fields[i].plain.push_back(all[i][row]);
      all[i] = {};
    });
  }

  // Two tables seldom divide their words among columns in the same way.
  void add_whole_row() {
    Field whole{unpaired_};
    for (const Field& field : survey_.fields) {
      if (field.has_lists || field.kind == Kind::prose || field.kind == Kind::number ||
          field.kind == Kind::date)
        continue;
      whole.columns.push_back(field.columns[0]);
      whole.length += field.length;
    }
    std::ranges::sort(whole.columns);
    if (whole.columns.size() > 1) survey_.fields.push_back(std::move(whole));
  }

  const Sheet& sheet_;
  Survey survey_;
  std::vector<Profile> profiles_;
  std::vector<std::size_t> unique_;    // columns
  std::vector<std::size_t> unpaired_;  // those with a few words
};

}  // namespace

Survey survey_of(const Sheet& sheet, std::span<const std::string> names) {
  return Surveyor(sheet).run(names);
}

}  // namespace nearjoin::index::matching
