// Every call of the library, against nearjoind.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "tests/client/servers.h"

namespace nearjoin::client {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

// a - b - c is a chain under radius 1.
const std::vector<Record> chain{{"a", "00", R"({"n": 1})"}, {"b", "01"}, {"c", "03"}, {"far", "f0"}};

template <typename Row>
Sink<Row> into(std::vector<Row>& rows) {
  return [&rows](const Row& row) { rows.push_back(row); };
}

// So many copies of one hash, made as they are sent.
Rows copies(int count, const std::function<void()>& at_end = [] {}) {
  return Rows::from([=]() mutable -> std::optional<Record> {
    if (count-- > 0) return Record{.value = "ff"};
    at_end();
    return std::nullopt;
  });
}

class Library : public testing::Test {
 protected:
  Library() {
    client.create("c", {.radius = 1, .bits = 8});
    stored = client.add("c", Rows::of(chain));
  }

  RealServer server{{"--api-key", "all", "--read-key", "reads", "--max-body", "8MiB"}};
  Client client{{.url = server.url, .api_key = "all"}};
  Stored stored;
};

TEST_F(Library, StoresAndFindsAPicture) {
  using namespace std::string_literals;
  const std::string gif = "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"s;
  EXPECT_EQ(client.create("p", {.metric_name = "pdq", .transforms = false}).settings.transforms, false);
  EXPECT_EQ(client.add("p", Rows::picture(gif, "dot")).stored, 1U);
  std::vector<FoundForRow> found;
  client.search_rows("p", Rows::picture(gif), into(found));
  EXPECT_EQ(found.at(0).matches.at(0).id, "dot");
  const Picture dot = client.hash(gif);
  EXPECT_EQ(dot.width, 1U);
  EXPECT_EQ(client.search("p", dot.value).matches.at(0).id, "dot");
  EXPECT_EQ(client.hash(gif, "phash").hash.size(), 16U);
  EXPECT_TRUE(client.thumbnail(gif).starts_with("\xff\xd8"));
  EXPECT_TRUE(client.may_write());
  EXPECT_THROW(client.add("p", Rows::picture(std::string(64, 'a'))), Error);
}

TEST_F(Library, AnExportKeepsHowItsNumbersWereRead) {
  for (const char* name : {"from", "to"}) client.create(name, {.radius = 0, .metric_name = "numeric"});
  client.add("from", Rows::of({{"x", "1,234"}}), {.decimal = "comma"});
  std::vector<Record> records;
  client.records("from", into(records));
  client.add("to", Rows::of(records));
  EXPECT_EQ(client.search("to", "1.2340").total, 1U);
  EXPECT_THROW(client.add("to", Rows::of({{.value = "1", .read_as = "comma"}})), Error);
}

TEST_F(Library, Rules) {
  const Settings settings{.rule = R"({"all": [{"field": ["first", "last"], "metric": "osa", "radius": 1},
      {"field": "tags", "metric": "jaccard", "similarity": 0.5, "blank": "match"}]})"};
  const Settings full = client.create("r", settings).settings;
  EXPECT_EQ(client.create("r", full).settings, full);
  const Fields ann{{"first", "Ann"}, {"last", "Lee"}, {"tags", Texts{"x", "y"}}};
  const Fields anne{{"first", "Anne"}, {"last", "Lee"}};
  const Rows rows = Rows::of({{"a", ann}, {"b", anne}});
  const Stored added = client.add("r", rows, {.explain = true});
  EXPECT_EQ(client.record("r", "a").value, Value(ann));

  std::vector<Pair> pairs;
  client.pairs("r", into(pairs), {.explain = true});
  client.join(settings, rows, into(pairs), {.explain = true});
  client.join({.like = "r"}, rows, into(pairs), {.explain = true});
  const Found found = client.search("r", anne, {.explain = true});
  for (const auto& fields : {pairs.at(0).fields, pairs.at(1).fields, pairs.at(2).fields,
                             found.matches.at(1).fields, added.results.at(0).matches.at(0).fields}) {
    EXPECT_EQ(fields.at(0).field, (Texts{"first", "last"}));
    EXPECT_EQ(fields.at(0).distance, 1);
    EXPECT_TRUE(fields.at(1).blank && fields.at(1).held);
  }
  EXPECT_EQ(code_of([&] { client.create("s", {.rule = "{"}); }), ErrorCode::bad_request);
}

// Each of the first 20 of these people comes again at the end, with a slip in the street.
std::string people_with_twins() {
  std::mt19937 random(1);
  const auto word = [&] {
    std::string letters;
    while (letters.size() < 8) letters += static_cast<char>('a' + random() % 26);
    return letters;
  };
  Texts rows;
  while (rows.size() < 100) rows.push_back(word() + ',' + word() + ',' + word() + ' ' + word());
  std::string table = "id,first,last,street\n";
  for (std::size_t i = 0; i < 120; ++i)
    table += std::to_string(i) + ',' + rows[i % 100] + (i < 100 ? "\n" : "s\n");
  return table;
}

TEST_F(Library, Match) {
  const Rows rows = Rows::text(people_with_twins(), {.format = Format::csv});
  std::string marked;
  client.match(rows, [&](std::string_view part) { marked += part; });
  EXPECT_TRUE(marked.starts_with("entity,entity_size,score,id,first,last,street\n0,2,"));
  std::string merged;
  client.match_merged(rows, [&](std::string_view part) { merged += part; });
  EXPECT_EQ(std::ranges::count(merged, '\n'), 101);
  std::string kept;
  client.match_kept(rows, [&](std::string_view part) { kept += part; });
  EXPECT_EQ(std::ranges::count(kept, '\n'), 101);
  EXPECT_TRUE(client.match_review(rows, {.limit = 1}).starts_with("a,b,same"));

  const std::string rule = client.match_rule(rows) + std::string(100'000, ' ');
  std::vector<Pair> matched;
  std::vector<Pair> joined;
  client.match_pairs(rows, into(matched), {.rule = rule, .explain = true});
  client.join({.rule = rule}, rows, into(joined));
  ASSERT_EQ(matched.size(), 20);
  EXPECT_EQ(joined.size(), 20);
  EXPECT_GT(matched[0].fields.at(0).weight, 0);

  const Accuracy accuracy = client.match_accuracy(rows, Rows::text("id,entity\n0,x\n100,x\n1,y\n101,y\n"),
                                                  {.labels = Rows::text("a,b,same\n1,101,no\n")});
  EXPECT_EQ(accuracy.recall, 0.5);
  EXPECT_EQ(accuracy.missed.at(0).b, "101");

  std::string tabs = people_with_twins();
  std::ranges::replace(tabs, ',', '\t');
  std::vector<Pair> across;
  client.match_pairs(rows, into(across), {.other = Rows::text(tabs, {.id_field = "id"}), .rule = rule});
  EXPECT_EQ(across.size(), 120);
}

TEST_F(Library, FiltersAndCohesion) {
  const std::string lacks_n = R"({"n": null})";
  EXPECT_EQ(client.search("c", "00", {.k = 1, .filter = lacks_n}).matches.at(0).id, "b");
  std::vector<Record> records;
  client.records("c", into(records), {.filter = lacks_n});
  EXPECT_EQ(records.size(), 3);

  std::vector<Pair> pairs;
  client.pairs("c", into(pairs), {.filter = lacks_n});
  client.pairs("c", into(pairs), {.across = "n"});
  client.join({.radius = 1}, Rows::of(chain), into(pairs), {.across = "n"});
  Texts ends;
  for (const Pair& pair : pairs) ends.push_back(pair.a + pair.b);
  EXPECT_EQ(ends, (Texts{"bc", "ab", "ab"}));

  std::vector<Group> groups;
  client.groups("c", into(groups), {.cohesion = 0.6});
  client.dedup_groups({.radius = 1}, Rows::of(chain), into(groups), {.cohesion = 0.6});
  ASSERT_EQ(groups.size(), 2);
  for (const Group& group : groups) EXPECT_EQ(group.ids, (Texts{"a", "b"}));
  EXPECT_EQ(client.remove_where("c", lacks_n).deleted, 3);
}

TEST_F(Library, ServiceAndCollections) {
  EXPECT_EQ(client.health().status, "ok");
  EXPECT_NE(client.metrics().find("nearjoin_"), std::string::npos);
  EXPECT_TRUE(client.openapi().starts_with("openapi:"));

  const Settings settings{.metric = Metric::jaccard,
                          .similarity = 0.8,
                          .tokens = "chars:2",
                          .ignore = {"case"},
                          .synonyms = {{"bob", "robert"}},
                          .algorithm = "prefix"};
  EXPECT_EQ(client.create("d", settings).settings, settings);
  EXPECT_EQ(code_of([&] { client.create("d", {.radius = 1}); }), ErrorCode::conflict);
  EXPECT_EQ(client.collections().size(), 2);
  client.drop("d");
  EXPECT_EQ(code_of([&] { client.collection("d"); }), ErrorCode::not_found);
  EXPECT_EQ(client.collection("c").records, 4);
  EXPECT_FALSE(client.plan("c").algorithms.empty());
  EXPECT_GT(client.ranges("c").memory.budget, 0);

  const Backup backup = client.backup();
  EXPECT_TRUE(std::filesystem::is_directory(backup.path));
  EXPECT_EQ(client.backups().at(0).name, backup.name);
  client.remove_backup(backup.name);
  EXPECT_TRUE(client.backups().empty());
}

TEST_F(Library, Records) {
  EXPECT_EQ(stored.stored, 4);
  EXPECT_EQ(stored.results.at(1).id, "c");
  EXPECT_EQ(stored.results.at(1).matches.at(0).id, "b");
  EXPECT_EQ(client.record("c", "a").meta, R"({"n":1})");
  EXPECT_EQ(client.record("c", "c").group, "a");
  EXPECT_EQ(client.record("c", "far").group, std::nullopt);

  const Stored second = client.add("c", Rows::of({{"x", "zz"}, {"", std::uint64_t{0xf1}}}),
                                   {.skip_matches = true, .skip_errors = true, .include = {.value = true}});
  EXPECT_EQ(second.errors.at(0).line, 1);
  EXPECT_EQ(second.skipped, 1);
  EXPECT_EQ(second.results.at(0).id, std::nullopt);
  EXPECT_EQ(second.results.at(0).matches.at(0).value, Value("f0"));

  const std::string odd = "a/b?c=d&e %é\n\"";
  client.add("c", Rows::of({{odd, "77", "{\n\"x\": 1}"}}));
  EXPECT_EQ(client.record("c", odd).id, odd);
  EXPECT_EQ(client.search_id("c", odd).total, 0);
  client.remove("c", odd);
  const Deleted deleted = client.remove("c", Rows::of_ids({"b", "c", odd}));
  EXPECT_EQ(deleted.deleted, 2);
  EXPECT_EQ(deleted.missing, 1);
  std::vector<Record> left;
  client.records("c", into(left));
  EXPECT_EQ(client.add("c", Rows::of(left)).unchanged, 2);
}

TEST_F(Library, CountsReplacedRecords) {
  EXPECT_EQ(client.add("c", Rows::of({{"a", "aa"}, {"new", "bb"}})).replaced, 1);
}

TEST_F(Library, NoTextOfTheCallersLeadsToAnotherRoute) {
  client.add("c", Rows::of({{"../../c", "aa"}}));
  client.remove("c", client.record("c", "../../c").id);
  EXPECT_NE(client.metrics().find(R"(/record",status="200"} 1)"), std::string::npos);
  for (const char* name : {"", "..", "c/records/a", "../collections/c"}) {
    // Status 0 says that nothing was sent.
    EXPECT_EQ(failure_of([&] { client.drop(name); }).value().status(), 0);
    EXPECT_EQ(failure_of([&] { client.remove_backup(name); }).value().status(), 0);
  }
}

TEST_F(Library, SearchesAndJoins) {
  const Found found = client.search("c", "01", {.limit = 2, .include = {true, true}, .explain = true});
  EXPECT_EQ(found.total, 3);
  EXPECT_EQ(found.matches.at(1).meta, R"({"n":1})");
  EXPECT_EQ(found.matches.at(1).distance, 1);
  EXPECT_TRUE(found.explain);
  EXPECT_EQ(client.search("c", std::uint64_t{240}).matches.at(0).id, "far");
  EXPECT_EQ(client.search_id("c", "far", {.k = 1}).matches.at(0).distance, 4);
  std::vector<FoundForRow> answers;
  client.search_rows("c", Rows::text("ff q\n\n03 r\n"), into(answers), {.radius = 0});
  EXPECT_EQ(answers.at(1).line, 3);
  EXPECT_EQ(answers.at(1).matches.at(0).id, "c");

  std::vector<Pair> pairs;
  client.pairs("c", into(pairs), {.radius = 2});
  EXPECT_EQ(pairs.size(), 3);
  Texts values;
  client.groups("c", [&](const Group& group) {
    for (const std::string& id : group.ids)
      values.push_back(std::get<std::string>(client.record("c", id).value));
  });
  EXPECT_EQ(values, (Texts{"00", "01", "03"}));

  client.create("sets", {.metric = Metric::jaccard, .similarity = 0.5});
  client.add("sets", Rows::of({{"s", Texts{"x", "y y"}}}));
  const Match match = client.search("sets", Texts{"y y"}, {.include = {.value = true}}).matches.at(0);
  EXPECT_EQ(match.similarity, 0.5);
  EXPECT_EQ(match.value, Value(Texts{"x", "y y"}));
}

TEST_F(Library, ALongPollOutlastsTheTimeOut) {
  const Changes first = client.changes("c", {.limit = 1});
  EXPECT_EQ(std::get<Pair>(first.changes.at(0)).b, "b");
  EXPECT_TRUE(first.more);
  const std::string cursor = client.changes("c").cursor;
  const std::jthread remover([&] {
    std::this_thread::sleep_for(100ms);
    client.remove("c", "a");
  });
  const Client hasty({.url = server.url, .api_key = "reads", .timeout = 10ms});
  EXPECT_EQ(std::get<Removal>(hasty.changes("c", {.after = cursor, .wait = 2min}).changes.at(0)).id, "a");
}

TEST_F(Library, LinksAndGraph) {
  EXPECT_TRUE(client.path("c", "a", "far").path.empty());
  EXPECT_EQ(client.link("c", Rows::of_links({{"c", "far"}, {"far", "c"}})), 1);
  EXPECT_EQ(client.path("c", "a", "far").path, (Texts{"a", "b", "c", "far"}));
  const Neighbors near = client.neighbors("c", "a", {.hops = 2, .explain = true});
  EXPECT_EQ(near.records.at(1).hops, 2);
  EXPECT_TRUE(near.explain);
  EXPECT_EQ(client.walk("c", "a", {.steps = 3, .seed = 1}).path.size(), 4);
  EXPECT_EQ(client.related("c", "a", {.restart = 1, .steps = 10}).records.at(0).score, 1);
  const std::size_t made = client.repartition("c", {.sets = 1, .partitions = 2}).size();
  EXPECT_GT(made, 0);
  EXPECT_EQ(client.partitions("c").size(), made);

  std::vector<Link> links;
  client.links("c", into(links));
  client.unlink("c", links.at(0));
  EXPECT_EQ(client.collection("c").links, 0);
}

TEST_F(Library, DedupAndPlan) {
  const Settings settings{
      .metric = Metric::osa, .radius = 1, .ignore = {"case", "accents"}, .synonyms = {{"bob", "robert"}}};
  std::ofstream(server.folder / "people") << "key;name\n1;R\xF3"
                                             "bert\n2;bob\n3;Ann\n";
  const Rows rows =
      Rows::file(server.folder / "people", {.charset = "latin1", .id_field = "key", .value_field = "name"});
  std::string kept;
  client.dedup(settings, rows, [&](std::string_view part) { kept += part; });
  EXPECT_EQ(kept,
            "key;name\n1;R\xF3"
            "bert\n3;Ann\n");
  std::vector<Dropped> dropped;
  client.dedup_dropped(settings, rows, into(dropped));
  EXPECT_EQ(dropped.at(0).duplicate_of, "1");
  std::vector<Group> groups;
  client.dedup_groups(settings, rows, into(groups));
  EXPECT_EQ(groups.at(0).ids, (Texts{"1", "2"}));

  EXPECT_EQ(client.join_cost({.radius = 1}, Rows::of(chain)).pairs, 2);
  EXPECT_EQ(client.plan({.radius = 3, .algorithm = "splitting"}, 1000).chosen, "splitting");
}

TEST_F(Library, AnInspectionSuggestsHowToJoin) {
  const std::string table = "Photos\nid;hash\na;8f373714acfcf4d0\nb;8f373714acfcf4d1\n";
  const Inspection found = client.inspect(Rows::text(table));
  EXPECT_EQ(found.format, Format::csv);
  EXPECT_EQ(found.header, 2);
  EXPECT_EQ(found.columns.at(1).kind, "hash");
  EXPECT_EQ(found.sample.at(1).at("id"), "b");
  std::vector<Pair> pairs;
  client.join(found.settings, Rows::text(table, found.reading), into(pairs));
  EXPECT_EQ(pairs.at(0).b, "b");
}

TEST_F(Library, ATableIsReadAsItsOptionsSay) {
  const Reading reading{
      .id_field = "1", .value_field = "2", .header = kNoHeader, .missing = Texts{}, .escape = Escape::none};
  std::vector<Pair> pairs;
  client.join({.metric = Metric::osa, .radius = 0}, Rows::text("\"a,NULL\nb,NULL\n", reading), into(pairs));
  EXPECT_EQ(pairs.at(0).a, "\"a");
}

TEST_F(Library, ALongJoinStreamsBothWaysAndEqualsBruteForce) {
  std::mt19937 random(1);
  std::vector<unsigned> codes(3000);
  std::stringstream text;
  for (unsigned& code : codes) text << std::hex << (code = random() % 4096) << std::string(60, ' ') << '\n';
  std::multiset<std::string> expected;
  for (std::size_t b = 0; b < codes.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      if (std::popcount(codes[a] ^ codes[b]) <= 1)
        expected.insert(std::to_string(a + 1) + ' ' + std::to_string(b + 1));
    }
  }
  std::multiset<std::string> found;
  client.join({.radius = 1}, Rows::stream(text),
              [&](const Pair& pair) { found.insert(pair.a + ' ' + pair.b); });
  EXPECT_TRUE(found == expected);
}

TEST_F(Library, RefusalsKeepTheirCodeAndRows) {
  EXPECT_EQ(code_of([&] { Client({.url = server.url}).collections(); }), ErrorCode::unauthorized);
  EXPECT_EQ(code_of([&] { Client({.url = server.url, .api_key = "reads"}).add("c", copies(1)); }),
            ErrorCode::forbidden);
  EXPECT_EQ(code_of([&] { client.add("c", Rows::text(std::string(9 << 20, '\n'))); }), ErrorCode::too_large);
  const Record large{.value = std::string(1 << 20, 'f')};
  int left = 20;
  EXPECT_EQ(code_of([&] {
              client.add("c", Rows::from([&] { return left-- > 0 ? std::optional(large) : std::nullopt; }));
            }),
            ErrorCode::too_large);
  const Error bad = failure_of([&] { client.add("c", Rows::text("ff\nzz\n")); }).value();
  EXPECT_EQ(bad.status(), 400);
  EXPECT_EQ(bad.rows().at(0).line, 2);

  EXPECT_EQ(code_of([&] { Rows::of({{"\xFF", "ff"}}); }), ErrorCode::bad_value);
  EXPECT_EQ(code_of([&] { Rows::of({{"a", "ff", R"({}} {"value": "00")"}}); }), ErrorCode::bad_value);
  EXPECT_EQ(code_of([&] { Rows::file(server.folder / "absent"); }), ErrorCode::bad_request);
}

TEST_F(Library, AFilesExtensionPicksItsFormat) {
  const auto path = server.folder / "names.CSV";
  std::ofstream(path) << "id,value\nfirst,Ann\n";
  client.create("names", {.metric = Metric::osa, .radius = 1});
  client.add("names", Rows::file(path));
  EXPECT_EQ(client.search("names", "Anne").matches.at(0).id, "first");
  EXPECT_EQ(client.search("names", std::string(100'000, 'x'), {.k = 1}).matches.at(0).distance, 100'000);
  EXPECT_EQ(client.add("names", Rows::file(path, {.format = Format::lines})).stored, 2);
}

TEST_F(Library, RowsThatFailHalfwayStoreNothing) {
  EXPECT_THROW(client.add("c", copies(20'000, [] { throw std::range_error("no more"); })), std::range_error);
  std::ifstream absent(server.folder / "absent");
  EXPECT_EQ(code_of([&] { client.add("c", Rows::stream(absent)); }), ErrorCode::bad_request);
  for (const int error : {-1, 1}) {
    Rows rows = Rows::text("ff\nfe\n");
    *rows.body.size += error;
    EXPECT_EQ(code_of([&] { client.add("c", rows); }), ErrorCode::bad_request);
  }
  EXPECT_EQ(client.collection("c").records, 4);
}

TEST_F(Library, AnEndlessStreamEndsWithItsSinkOrItsServer) {
  client.add("c", copies(20'000), {.results = Results::none});
  EXPECT_THROW(client.pairs("c", [](const Pair&) { throw std::range_error("enough"); }), std::range_error);
  EXPECT_EQ(client.collection("c").records, 20'004);
  const Request pairs{.path = {"v1", "collections", "c", "pairs"}};
  EXPECT_EQ(code_of([&] { client.send(pairs, [&](std::string_view) { server.kill(); }); }), ErrorCode::cut);
}

TEST_F(Library, ThreadsShareAClient) {
  std::vector<std::jthread> threads;
  for (const Record& record : chain) {
    threads.emplace_back([&] {
      for (int i = 0; i < 50; ++i) EXPECT_EQ(client.record("c", record.id).value, record.value);
    });
  }
}

}  // namespace
}  // namespace nearjoin::client
