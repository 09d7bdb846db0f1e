#include "client/cpp/parse.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>

#include "client/cpp/names.h"

namespace nearjoin::client {
namespace {

using Json = nlohmann::ordered_json;

// A class, so that each overload sees all the others.
struct Reader {
  // Reads an object's fields in a chain of calls. Only an optional one may be missing or null.
  struct Fields {
    const Json& object;

    template <typename Field>
    Fields operator()(const char* name, Field& out) const {
      read(object.at(name), out);
      return *this;
    }
    template <typename Field>
    Fields operator()(const char* name, std::optional<Field>& out) const {
      if (has(name)) read(object.at(name), out.emplace());
      return *this;
    }
    template <typename Field>
    Fields if_present(const char* name, Field& out) const {
      return has(name) ? (*this)(name, out) : *this;
    }
    bool has(const char* name) const { return object.contains(name) && !object.at(name).is_null(); }
  };

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  static void read(const Json& json, Number& out) {
    json.get_to(out);
  }
  static void read(const Json& json, std::string& out) { json.get_to(out); }
  static void read(const Json& json, std::map<std::string, std::string>& out) { json.get_to(out); }

  template <typename Item>
  static void read(const Json& json, std::vector<Item>& out) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, out.emplace_back());
  }

  template <typename Choice>
  static void read_name(const Json& json, std::span<const std::string_view> names, Choice& out) {
    const auto found = std::ranges::find(names, json.get<std::string>());
    if (found == names.end()) throw Error(ErrorCode::bad_answer, "this library does not know " + json.dump());
    out = static_cast<Choice>(found - names.begin());
  }
  static void read(const Json& json, Metric& out) { read_name(json, kMetricNames, out); }
  static void read(const Json& json, Format& out) { read_name(json, kFormatNames, out); }
  static void read(const Json& json, Encoding& out) { read_name(json, kEncodingNames, out); }

  static void read(const Json& json, Value& out) {
    const auto text_of = [](const Json& part) {
      return part.is_string() ? part.get<std::string>() : part.dump();
    };
    if (json.is_array()) {
      std::ranges::transform(json, std::back_inserter(out.emplace<std::vector<std::string>>()), text_of);
    } else {
      out = text_of(json);
    }
  }

  static void read(const Json& json, std::variant<Pair, Removal>& out) {
    json.at("op").get<std::string>() == "remove" ? read(json, out.emplace<Removal>())
                                                 : read(json, out.emplace<Pair>());
  }

  static void read(const Json& json, Record& out) {
    Fields{json}("id", out.id).if_present("value", out.value);
    if (json.contains("meta")) out.meta = json.at("meta").dump();
  }
  static void read(const Json& json, Settings& out) {
    Fields{json}("metric", out.metric)("radius", out.radius)("similarity", out.similarity)("bits", out.bits);
    Fields{json}("tokens", out.tokens)("algorithm", out.algorithm);
    Fields{json}.if_present("ignore", out.ignore).if_present("synonyms", out.synonyms);
  }
  static void read(const Json& json, Path& out) {
    Fields{json}("explain", out.explain).if_present("path", out.path);
  }
  static void read(const Json& json, RowError& out) {
    Fields{json}("line", out.line)("message", out.message);
  }
  static void read(const Json& json, Health& out) {
    Fields{json}("status", out.status)("version", out.version);
  }
  static void read(const Json& json, Collection& out) {
    Fields{json}("name", out.name)("settings", out.settings)("records", out.records)("groups", out.groups)(
        "links", out.links);
  }
  static void read(const Json& json, GroupedRecord& out) {
    read(json, static_cast<Record&>(out));
    Fields{json}("group", out.group);
  }
  static void read(const Json& json, Match& out) {
    read(json, static_cast<Record&>(out));
    Fields{json}("distance", out.distance)("similarity", out.similarity);
  }
  static void read(const Json& json, Explain& out) {
    Fields{json}("algorithm", out.algorithm)("probes", out.probes)("disk_probes", out.disk_probes)(
        "candidates", out.candidates);
  }
  static void read(const Json& json, Found& out) {
    Fields{json}("matches", out.matches)("total", out.total)("explain", out.explain);
  }
  static void read(const Json& json, FoundForRow& out) {
    read(json, static_cast<Found&>(out));
    Fields{json}("line", out.line)("id", out.id);
  }
  static void read(const Json& json, StoredRow& out) {
    Fields{json}("line", out.line)("id", out.id)("stored", out.stored)("matches", out.matches)("total",
                                                                                               out.total);
  }
  static void read(const Json& json, Stored& out) {
    Fields{json}("stored", out.stored)("unchanged", out.unchanged)("skipped", out.skipped)(
        "empty", out.empty)("matched", out.matched)("failed", out.failed)("errors", out.errors)("results",
                                                                                                out.results);
    Fields{json}.if_present("replaced", out.replaced);
  }
  static void read(const Json& json, Deleted& out) {
    Fields{json}("deleted", out.deleted)("missing", out.missing);
  }
  static void read(const Json& json, Column& out) {
    Fields{json}("name", out.name)("kind", out.kind)("filled", out.filled)("distinct", out.distinct);
  }
  static void read(const Json& json, Reading& out) {
    Fields{json}("encoding", out.encoding)("id_field", out.id_field)("value_field", out.value_field);
    if (json.contains("header"))
      out.header = json.at("header").is_number() ? json.at("header").get<std::uint64_t>() : kNoHeader;
  }
  static void read(const Json& json, Inspection& out) {
    Fields{json}("format", out.format)("header", out.header)("rows", out.rows)("columns", out.columns);
    Fields{json}("sample", out.sample)("settings", out.reading);
    // The suggestion is spelled as parameters are, with commas in a list.
    Json settings = json.at("settings");
    std::istringstream ignored(settings.value("ignore", ""));
    settings["ignore"] = Json::array();
    for (std::string item; std::getline(ignored, item, ',');) settings["ignore"].push_back(item);
    settings.emplace("metric", name_of(out.settings.metric));
    read(settings, out.settings);
    out.reading.format = out.format;
  }
  static void read(const Json& json, Link& out) { Fields{json}("a", out.a)("b", out.b); }
  static void read(const Json& json, Linked& out) { Fields{json}("linked", out.linked); }
  static void read(const Json& json, Pair& out) {
    Fields{json}("a", out.a)("b", out.b)("distance", out.distance)("similarity", out.similarity);
  }
  static void read(const Json& json, Group& out) { Fields{json}("group", out.group)("ids", out.ids); }
  static void read(const Json& json, Dropped& out) {
    Fields{json}("line", out.line)("id", out.id)("duplicate_of", out.duplicate_of)("distance", out.distance)(
        "similarity", out.similarity);
  }
  static void read(const Json& json, Removal& out) { Fields{json}("id", out.id); }
  static void read(const Json& json, Changes& out) {
    Fields{json}("changes", out.changes)("cursor", out.cursor)("more", out.more);
  }
  static void read(const Json& json, Cost& out) {
    Fields{json}("algorithm", out.algorithm)("map", out.map)("communication", out.communication)(
        "comparisons", out.comparisons)("reducers", out.reducers);
  }
  static void read(const Json& json, CountedCost& out) {
    read(json, static_cast<Cost&>(out));
    Fields{json}("pairs", out.pairs);
  }
  static void read(const Json& json, PredictedCost& out) {
    read(json, static_cast<Cost&>(out));
    Fields{json}("skyline", out.skyline);
  }
  static void read(const Json& json, Plan& out) {
    Fields{json}("chosen", out.chosen)("algorithms", out.algorithms);
  }
  static void read(const Json& json, Range& out) {
    Fields{json}("range", out.range)("bytes", out.bytes)("heat", out.heat)("replicated", out.replicated);
  }
  static void read(const Json& json, MemoryUse& out) { Fields{json}("budget", out.budget)("used", out.used); }
  static void read(const Json& json, Ranges& out) {
    Fields{json}("memory", out.memory)("ranges", out.ranges);
  }
  static void read(const Json& json, GraphExplain& out) {
    Fields{json}("partitions", out.partitions)("kind", out.kind);
  }
  static void read(const Json& json, Neighbor& out) { Fields{json}("id", out.id)("hops", out.hops); }
  static void read(const Json& json, Neighbors& out) {
    Fields{json}("records", out.records)("total", out.total)("explain", out.explain);
  }
  static void read(const Json& json, Scored& out) { Fields{json}("id", out.id)("score", out.score); }
  static void read(const Json& json, Related& out) {
    Fields{json}("records", out.records)("total", out.total)("explain", out.explain);
  }
  static void read(const Json& json, Partition& out) {
    Fields{json}("partition", out.partition)("kind", out.kind)("set", out.set)("records", out.records)(
        "bytes", out.bytes)("cut_edges", out.cut_edges)("internal_queries", out.internal_queries)(
        "crossing_queries", out.crossing_queries)("replicated", out.replicated);
  }
  static void read(const Json& json, Backup& out) {
    Fields{json}("name", out.name)("path", out.path)("bytes", out.bytes);
  }

  template <typename Answer>
  static void read_whole(const Json& json, Answer& out) {
    read(json, out);
  }
  static void read_whole(const Json& json, std::vector<Collection>& out) { Fields{json}("collections", out); }
  static void read_whole(const Json& json, std::vector<Partition>& out) { Fields{json}("partitions", out); }
  static void read_whole(const Json& json, std::vector<Backup>& out) { Fields{json}("backups", out); }
};

}  // namespace

template <typename Answer>
Answer parse(std::string_view json) try {
  Answer answer;
  Reader::read_whole(Json::parse(json), answer);
  return answer;
} catch (const Json::exception& failure) {
  throw Error(ErrorCode::bad_answer,
              std::string("the answer is not what nearjoind gives: ") + failure.what());
}

template Health parse(std::string_view);
template Collection parse(std::string_view);
template GroupedRecord parse(std::string_view);
template Record parse(std::string_view);
template Found parse(std::string_view);
template FoundForRow parse(std::string_view);
template Stored parse(std::string_view);
template Deleted parse(std::string_view);
template Inspection parse(std::string_view);
template Link parse(std::string_view);
template Linked parse(std::string_view);
template Pair parse(std::string_view);
template Group parse(std::string_view);
template Dropped parse(std::string_view);
template Changes parse(std::string_view);
template CountedCost parse(std::string_view);
template Plan parse(std::string_view);
template Ranges parse(std::string_view);
template Neighbors parse(std::string_view);
template Path parse(std::string_view);
template Related parse(std::string_view);
template Backup parse(std::string_view);
template std::vector<Collection> parse(std::string_view);
template std::vector<Partition> parse(std::string_view);
template std::vector<Backup> parse(std::string_view);

Error refusal_of(unsigned status, std::string_view body) try {
  const Json answer = Json::parse(body);
  std::string code;
  std::string message;
  std::vector<RowError> rows;
  Reader::Fields{answer.at("error")}("code", code)("message", message).if_present("rows", rows);
  const auto* const known = std::ranges::find(kErrorNames, code);
  return {known == kErrorNames.end() ? ErrorCode::bad_answer
                                     : static_cast<ErrorCode>(known - kErrorNames.begin()),
          message, status, rows, answer.at("error").dump()};
} catch (const Json::exception&) {
  return {ErrorCode::bad_answer,
          "the answer has status " + std::to_string(status) + " and is not one of nearjoind's; check the URL",
          status};
}

}  // namespace nearjoin::client
