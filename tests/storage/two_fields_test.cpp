#include <gtest/gtest.h>

#include "index/join/one_shot.h"
#include "index/schemes/keyed/key_generator.h"
#include "storage/database.h"
#include "tests/support/scenario.h"
#include "tests/support/temp_folder.h"
#include "tests/support/transcript.h"

// A metric from outside the registry, in which identity, keys and score all differ. A value has two fields,
// each with keys of its own, and two values are at distance zero if either field agrees.
namespace nearjoin::storage {
namespace {

namespace keyed = index::keyed;
using index::Distance;

std::string_view field(std::string_view value, bool second) {
  return second ? value.substr(value.find('|')) : value.substr(0, value.find('|'));
}

Distance plain_distance(std::string_view a, std::string_view b) {
  return {field(a, false) == field(b, false) || field(a, true) == field(b, true) ? 0U : 1U};
}

class EitherField final : public keyed::Verifier {
 public:
  std::uint32_t size_of(std::string_view /*value*/) const override { return 1; }
  keyed::Sketch sketch(std::string_view /*value*/) override { return {.size = 1}; }
  keyed::Sizes partners(std::uint32_t /*size*/, Distance /*limit*/) const override { return {1, 1}; }
  std::uint32_t most_flips(std::uint32_t, std::uint32_t, Distance) const override { return 0; }
  void set_query(std::string_view query) override { query_ = query; }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const Distance found = plain_distance(query_, value);
    return found <= limit ? std::optional(found) : std::nullopt;
  }
  double rejection_time(double /*size*/, Distance /*limit*/) const override { return 10; }
  std::string example(std::uint32_t /*size*/, std::mt19937_64& random) const override {
    return fmt::format("{}|{}", random(), random());
  }

 private:
  std::string_view query_;
};

class KeyOfEachField final : public keyed::KeyGenerator {
 public:
  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    for (const bool second : {false, true}) out.push_back({key_of(value, second)});
  }
  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    for (const bool second : {false, true}) out.push_back(key_of(query.value, second));
  }
  double count_stored(std::uint32_t /*size*/) const override { return 2; }
  double count_probed(const keyed::Query& /*query*/) const override { return 2; }

 private:
  static std::uint32_t key_of(std::string_view value, bool second) {
    return keyed::key_of(std::hash<std::string_view>()(field(value, second)));
  }
};

std::vector<index::SchemeFactory> schemes() {
  const auto keys = [](auto&&...) { return [] { return std::make_unique<KeyOfEachField>(); }; };
  return {keyed::naive(), keyed::factory("fields", index::choose_nothing, keys)};
}

const index::Metric kEitherField{.name = "either",
                                 .verifier = [](const index::Settings&) -> std::unique_ptr<keyed::Verifier> {
                                   return std::make_unique<EitherField>();
                                 },
                                 .schemes = schemes};

TEST(TwoFields, JoinAndStayDistinctAtDistanceZero) {
  const index::Settings settings{.metric = &kEitherField, .algorithm = "fields"};
  const TempFolder folder;
  Database database({.folder = folder.path()});
  database.create("c", settings);
  Collection& collection = *database.find("c");
  Model model(plain_distance, {});
  Dice dice(1);
  for (int round = 0; round < 8; ++round) {
    std::vector<PlainRow> rows;
    for (int i = 0; i < 60; ++i) {
      const std::size_t kinds = dice.one_in(4) ? 4 : 300;
      rows.push_back(
          {fmt::format("{}-{}", round, i), fmt::format("{}|{}", dice.below(kinds), dice.below(kinds))});
      model.add(rows.back());
    }
    collection.store(row_set_of(rows), {.report = Report::none}, {}, {});
    Strings gone;
    for (int i = 0; i < 15; ++i) {
      const std::size_t record = dice.pick(model.records());
      gone.push_back(model[record].id);
      model.remove(record);
    }
    collection.remove(gone);

    Transcript expected;
    Transcript stored;
    model.pairs({}, write_pairs(expected));
    collection.snapshot().pairs({}, write_pairs(stored), {});
    EXPECT_TRUE(same(stored, expected));

    std::vector<PlainRow> live;
    for (const std::size_t record : model.records()) live.push_back(model[record]);
    const formats::RowSet set = row_set_of(live);
    Transcript joined;
    index::OneShot{settings}.pairs(set, write_pairs(joined));
    EXPECT_TRUE(same(sorted(joined), sorted(expected)));

    model.groups(write_groups(expected));
    collection.snapshot().groups(write_groups(stored));
    EXPECT_TRUE(same(sorted(stored), sorted(expected)));
  }
}

}  // namespace
}  // namespace nearjoin::storage
