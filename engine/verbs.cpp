// The table of options, and of the verbs that take them. A test holds openapi.yaml against it.

#include "engine/verbs.h"

#include <fmt/format.h>

#include "engine/hash.h"
#include "index/metrics/registry.h"
#include "index/numbers/date_parser.h"
#include "index/numbers/number_parser.h"

namespace nearjoin::engine {
namespace {

using enum Option::Type;
using enum Access;

Option required(Option option) {
  option.required = true;
  return option;
}

// The first choice is the default.
Option choice(const char* name, const char* help, const std::vector<std::string_view>& choices) {
  return {name, text, help, choices.front(), choices};
}

std::vector<std::string_view> among(std::span<const std::string_view> names) {
  return {names.begin(), names.end()};
}

Options convention_options() {
  return {{"date_order", text, "How to read a date such as 01/02/24", "", among(index::kDateOrderNames)},
          {"decimal", text, "The decimal mark of numbers", "", among(index::kDecimalMarkNames)}};
}

Options make_settings_options() {
  Options settings{
      {"radius", number, "The largest distance that counts as a match"},
      {"similarity", number, "The least similarity that counts as a match, such as 0.8"},
      {"bits", count, "The width of a hash, up to 4096", "", {}, 1, false, "; a hash has 1 to 4096 bits"},
      {"tokens", text, "How text becomes a set: words, whitespace, words:N or chars:N", "words"},
      {"ignore", list, "What makes no difference", "", {"case", "accents", "punctuation", "spaces"}},
      {"synonyms", json, R"(Words to replace, such as {"bob": "robert"})"},
      {"transforms",
       text,
       "Whether pictures also match when turned, mirrored or in a plain border",
       "true",
       {"true", "false"}},
      {"rule", json, "Clauses over several fields, in the place of a metric and a value field"},
  };
  settings = std::move(settings) + convention_options();
  const Option metric{"metric", text, "What is compared", index::default_metric()->name};
  for (const index::Metric* known : index::all_metrics()) {
    // A setting that is not described above is taken as text.
    for (const index::Setting* setting : known->settings)
      settings =
          std::move(settings) + Options{{std::string(setting->name), text, std::string(setting->if_absent)}};
  }
  return Options{metric} + settings +
         Options{{"algorithm", text, "It changes the cost and never the answer", index::kAutomatic}};
}

// How any input is read, whether it holds rows, ids or links.
Options text_options() {
  return {
      {"format", text, "In place of the one that the input's name or type says", "",
       among(formats::kFormatNames)},
      {"charset", text, "The input's character set, such as windows-1252", "utf-8"},
      {"header", text, "The line of a table's header, or none, which names the columns 1, 2, ..."},
      {"escape", text, "Whether a quote in a cell is doubled, follows a backslash, or is plain text", "",
       among(formats::kEscapeNames)},
  };
}

Option id_field() { return {"id_field", text, "The column or field that names a row", "id"}; }

Option encoding() {
  Option option = choice("encoding", "How hashes are written", among(formats::kEncodingNames));
  option.hint = ". It is for hashes; that of a file's text goes in '⟦charset⟧'";
  return option;
}

// A table to match holds no hashes.
Options table_options() {
  Options options = row_options();
  std::erase_if(options, [](const Option& option) { return option.name == "encoding"; });
  return options;
}

Verb reaching(Reach reach, Verb verb) {
  verb.reach = reach;
  return verb;
}

// Gives the option to each verb that reads collections.
std::vector<Verb> with_consistency(std::vector<Verb> verbs) {
  const Option consistency =
      choice("consistency", "In a cluster, whether to see every acknowledged write, or what the node has",
             {"latest", "local"});
  for (Verb& verb : verbs) {
    if (verb.access == read && verb.run == nullptr && verb.reach != Reach::none)
      verb.options.push_back(consistency);
  }
  return verbs;
}

std::vector<Verb> make_verbs() {
  const Options& settings = settings_options();
  const Options& rows = row_options();
  const auto limit = [](std::string_view by_default, const char* help = "The most records to list") {
    return Option{"limit", count, help, by_default};
  };
  const auto including = [](const char* help) {
    return Option{"include", list, help, "", {"value", "meta"}};
  };
  const auto steps = [](std::string_view by_default) {
    return Option{"steps", count, "How many steps to take", by_default};
  };
  const Option include = including("What to add to each match");
  const Option explain{"explain", flag, "Add what the query cost", "false"};
  const Option explain_rule{"explain", flag, "Under a rule, add what each clause measured", "false"};
  const Option like{"like", text, "The collection whose settings to use"};
  const Option reducers{"reducers", count, "How many reducers the naive algorithm has", "1", {}, 1};
  const Option id = required({"id", text, "The record"});
  const Option filter{"filter", json, R"(Only records whose meta passes, such as {"year": {"gte": 2020}})"};
  const Option across{"across", text, "Only pairs that differ in this field of meta"};
  const Option cohesion{"cohesion", number,
                        "The share of the pairs between two parts of a group that must match", "0"};
  const Options threshold{{"radius", number, "In place of the collection's"},
                          {"similarity", number, "In place of the collection's"}};
  const Options search =
      threshold + convention_options() +
      Options{
          {"k", count, "The N nearest, within the threshold only if one is given too", "", {}, 1},
          limit("", "The most matches to list; by default k, or else 100"),
          filter,
          include,
          {"explain", flag, "Add what the query cost and, under a rule, what each clause measured", "false"}};
  Option records = required({"records", count, "How many values are to be joined"});
  records.hint = "; it says how many values are to be joined";

  // clang-format off
  return with_consistency({
      {"metrics", open, "Describe the metrics", {}, describe_metrics},
      {"inspect", read, "Tell how a file is read, its columns, and settings to try", rows, inspect},
      {"hash", read, "Give a picture's perceptual hash and its size", {
          choice("metric", "The hash", {"pdq", "phash"}),
          choice("output", "The hash, or a small JPEG of the picture", {"hash", "thumbnail"})}, hash_picture},
      {"dedup", read, "Drop a file's rows that match an earlier kept row", settings + rows + Options{
          like,
          choice("output", "The rows to give", {"kept", "dropped", "groups", "report"}), cohesion,
          including("What to add to each dropped row, which then comes with the kept row too")}, dedup},
      {"join", read, "List the matching pairs in a file, or across two", settings + rows + Options{
          like, explain_rule, across,
          choice("output", "The pairs, or what finding them took", {"pairs", "cost"}), reducers}, join},
      {"match", read, "Find the rows of a table, or of two, that are the same thing", Options{
          choice("output", "What to give", {"marked", "pairs", "merged", "kept", "rule", "review", "accuracy"}),
          {"fields", list, "The columns to use; by default all that are of use"},
          {"map", list, "Columns of two tables that belong together, such as title:name"},
          {"many", flag, "Let a row have several matches in the other table", "false"},
          {"rule", json, "Apply this rule, and learn none"}, like,
          {"labels", text, "A review with yes or no in its column same; it tunes the rule, and is obeyed"},
          {"labels_charset", text, "The character set of the labels", "utf-8"},
          {"truth", text, "For ⟦output=accuracy⟧: a table of id and entity, or of a and b"},
          {"truth_charset", text, "The character set of the truth", "utf-8"},
          limit("30", "The most pairs in a review"),
          {"cohesion", number, "The share of the pairs between two parts of an entity that must match", "0.3"},
          {"explain", flag, "Add to each pair what each field measured and earned", "false"},
          {"value_field", text, "The same as ⟦fields⟧"}} + convention_options() + table_options(), match},
      {"plan", read, "Predict what each algorithm would cost for a join",
          settings + Options{records, reducers}, plan},

      reaching(Reach::all_collections, {"list", read, "List the collections, with their settings and sizes"}),
      {"create", write, "Make a collection"},
      {"describe", read, "Give a collection's settings and size"},
      {"drop", write, "Delete a collection and all its records"},
      {"forecast", read, "Predict what each algorithm would cost on a collection's records"},
      {"ranges", read, "List a collection's key ranges, and tell which are in memory"},
      reaching(Reach::all_collections, {"backup", write, "Make a backup in the data folder"}),
      reaching(Reach::none, {"backups", read, "List the backups"}),
      reaching(Reach::none, {"remove_backup", write, "Delete a backup"}),

      {"store", write, "Store a file's rows, and tell what they match", Options{
          choice("on_match", "What to do with a row that matches a record", {"store", "skip"}),
          choice("on_error", "Whether a bad row rejects the file, or is skipped", {"reject", "skip"}),
          choice("results", "The rows to report", {"matched", "all", "none"}),
          {"ttl", count, "The seconds until these records expire, in place of the collection's; 0 is never"},
          limit("10", "The most matches to list for a row"), include, explain_rule} +
          rows + convention_options()},
      {"export", read, "List a collection's records, oldest first", {filter}},
      {"record", read, "Give a record", {id}},
      {"remove_record", write, "Delete a record", {id}},
      {"remove", write, "Delete records by id, or by a filter", text_options() + Options{id_field(), filter}},

      {"search", read, "List the records that match a value or a record", Options{
          {"value", text, "What to look for"}, {"id", text, "Look for what matches this record"},
          encoding()} + search},
      {"search_rows", read, "List the records that match each row of a file", search + rows},
      {"pairs", read, "List the matching pairs in a collection, or across two",
          threshold + Options{{"with", text, "The collection that b is from"}, filter, across, explain_rule}},
      {"groups", read, "List the groups that pairs and links form", {cohesion}},
      {"changes", read, "List pairs and removals in the order in which they happened", {
          {"after", text, "Go on from this cursor, and not from the beginning"},
          limit("1000", "The most changes in one answer"),
          {"wait", number, "For how many seconds to wait if nothing has changed", "0"}}},

      {"link", write, "Link records that are known to belong together", text_options()},
      {"links", read, "List the links"},
      {"unlink", write, "Remove a link", {required({"a", text, "One end"}), required({"b", text, "The other"})}},
      {"neighbors", read, "List the records within some hops of one",
          {id, {"hops", count, "How many matches or links to follow", "1"}, limit("1000"), explain}},
      {"path", read, "Find a shortest path between two records",
          {required({"from", text, "The start"}), required({"to", text, "The goal"}), explain}},
      {"walk", read, "Take a random walk",
          {id, steps("10"), {"seed", count, "The same seed gives the same walk"}, explain}},
      {"related", read, "Rank records by a random walk with restarts", {
          id, {"restart", number, "The chance that a step goes back to the start", "0.15"}, steps("100000"),
          {"seed", count, "The same seed gives the same ranks", "0"}, limit("100"), explain}},
      {"partitions", read, "List the graph's partitions and their workloads"},
      {"repartition", write, "Partition the graph anew"},

      reaching(Reach::none, {"cluster_status", read, "List the cluster's nodes"}),
      reaching(Reach::none, {"remove_node", write, "Take a node out of the cluster for good"}),
  });
  // clang-format on
}

}  // namespace

const Options& settings_options() {
  static const Options options = make_settings_options();
  return options;
}

const Options& row_options() {
  static const Options options =
      text_options() +
      Options{
          {"missing", list,
           "The cells that mean no value; by default N/A, NULL and their like; empty for none"},
          encoding(),
          id_field(),
          {"value_field", text, "The column or field to compare; several, with commas, are joined", "value"}};
  return options;
}

Options other_options() {
  Options options = row_options();
  for (Option& option : options) {
    option.help = fmt::format("⟦{}⟧ for the second input; by default as for the first", option.name);
    option.name.insert(0, "other_");
    option.by_default = {};
  }
  return options;
}

std::span<const Verb> all_verbs() {
  static const std::vector<Verb> verbs = make_verbs();
  return verbs;
}

const Verb& verb_named(std::string_view name) {
  const auto found = std::ranges::find(all_verbs(), name, &Verb::name);
  if (found == all_verbs().end()) throw Error(ErrorCode::internal, fmt::format("there is no verb {}", name));
  return *found;
}

}  // namespace nearjoin::engine
