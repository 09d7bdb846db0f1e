#include "nearjoin/client.h"

#include <array>
#include <charconv>

#include "client/cpp/compose.h"
#include "client/cpp/names.h"
#include "client/cpp/parse.h"
#include "client/cpp/path_name.h"
#include "client/cpp/transport.h"

namespace nearjoin::client {
namespace {

using Segments = std::vector<std::string>;

std::string with_commas(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += item + ',';
  if (!list.empty()) list.pop_back();
  return list;
}

// A request in the making. A parameter that is not set is left out.
struct Call : Request {
  Call(const char* verb, Segments segments) : Request{.method = verb, .path = std::move(segments)} {}
  // To a collection, or to what is under it.
  Call(const char* verb, const std::string& name, const Segments& rest)
      : Call(verb, {"v1", "collections", path_name(name)}) {
    path.insert(path.end(), rest.begin(), rest.end());
  }

  template <typename Given>
  Call& with(const char* name, const Given& value) {
    if constexpr (std::is_enum_v<Given>) {
      parameters.emplace_back(name, name_of(value));
    } else if constexpr (std::is_arithmetic_v<Given>) {
      std::array<char, 32> digits{};
      parameters.emplace_back(
          name, std::string(digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr));
    } else {
      parameters.emplace_back(name, value);
    }
    return *this;
  }
  template <typename Given>
  Call& with(const char* name, const std::optional<Given>& value) {
    return value ? with(name, *value) : *this;
  }

  Call& with_list(const char* name, const std::vector<std::string>& items) {
    return items.empty() ? *this : with(name, with_commas(items));
  }
  Call& explained(bool explain) { return explain ? with("explain", "true") : *this; }

  Call& with(Include include) {
    std::vector<std::string> parts;
    if (include.value) parts.emplace_back("value");
    if (include.meta) parts.emplace_back("meta");
    return with_list("include", parts);
  }

  Call& with(const Rows& rows) {
    // Not a copy, which would part a generator from its state.
    body = {[&rows](const ByteSink& sink) { rows.body.write(sink); }, rows.body.repeatable, rows.body.size,
            rows.body.gzip};
    const Reading& reading = rows.reading;
    with("format", reading.format).with("encoding", reading.encoding).with("charset", reading.charset);
    reading.header == kNoHeader ? with("header", "none") : with("header", reading.header);
    if (reading.missing) with("missing", with_commas(*reading.missing));
    with("escape", reading.escape);
    return with("id_field", reading.id_field).with("value_field", reading.value_field);
  }

  Call& with(const Settings& settings) {
    with("metric", settings.metric).with("radius", settings.radius).with("similarity", settings.similarity);
    with("bits", settings.bits).with("tokens", settings.tokens).with_list("ignore", settings.ignore);
    if (!settings.synonyms.empty()) with("synonyms", json_of(settings.synonyms));
    return with("algorithm", settings.algorithm);
  }

  Call& with(const SearchOptions& options) {
    with("radius", options.radius).with("similarity", options.similarity).with("k", options.k);
    return with("limit", options.limit).with(options.include).explained(options.explain);
  }

  Call& with_json(std::string json) {
    body = Body::text(std::move(json));
    return *this;
  }
};

void read_lines(const Client& client, const Request& request, const ByteSink& visit) {
  std::string line;
  client.send(request, [&](std::string_view part) {
    for (std::size_t end = 0; (end = part.find('\n')) != std::string_view::npos;
         part.remove_prefix(end + 1)) {
      visit(line.append(part.substr(0, end)));
      line.clear();
    }
    line += part;
  });
  if (!line.empty()) throw Error(ErrorCode::cut, "the stream ends in the middle of a row");
}

template <typename Row>
void read_rows(const Client& client, const Request& request, const Sink<Row>& sink) {
  read_lines(client, request, [&](std::string_view line) { sink(parse<Row>(line)); });
}

}  // namespace

Client::Client(const ClientOptions& options) : transport_(std::make_shared<Transport>(options)) {}

std::string Client::send(const Request& request) const {
  std::string answer;
  transport_->send(request, [&](std::string_view part) { answer += part; }, [&] { answer.clear(); });
  return answer;
}

void Client::send(const Request& request, const ByteSink& sink) const { transport_->send(request, sink, {}); }

Health Client::health() const { return parse<Health>(send(Call("GET", {"v1", "health"}))); }
std::string Client::metrics() const { return send(Call("GET", {"metrics"})); }
std::string Client::openapi() const { return send(Call("GET", {"openapi.yaml"})); }

std::vector<Collection> Client::collections() const {
  return parse<std::vector<Collection>>(send(Call("GET", {"v1", "collections"})));
}

Collection Client::create(const std::string& name, const Settings& settings) const {
  return parse<Collection>(send(Call("PUT", name, {}).with_json(json_of(settings))));
}

Collection Client::collection(const std::string& name) const {
  return parse<Collection>(send(Call("GET", name, {})));
}

void Client::drop(const std::string& name) const { send(Call("DELETE", name, {})); }

Stored Client::add(const std::string& name, const Rows& rows, const StoreOptions& options) const {
  Call call("POST", name, {"records"});
  if (options.skip_matches) call.with("on_match", "skip");
  if (options.skip_errors) call.with("on_error", "skip");
  call.with("results", options.results).with("limit", options.limit).with(options.include);
  return parse<Stored>(send(call.with(rows)));
}

GroupedRecord Client::record(const std::string& name, const std::string& id) const {
  return parse<GroupedRecord>(send(Call("GET", name, {"record"}).with("id", id)));
}

void Client::records(const std::string& name, const Sink<Record>& sink) const {
  read_rows(*this, Call("GET", name, {"records"}), sink);
}

void Client::remove(const std::string& name, const std::string& id) const {
  send(Call("DELETE", name, {"record"}).with("id", id));
}

Deleted Client::remove(const std::string& name, const Rows& ids) const {
  return parse<Deleted>(send(Call("POST", name, {"deletions"}).with(ids)));
}

Found Client::search(const std::string& name, const Value& value, const SearchOptions& options) const {
  constexpr std::size_t kMostBytesInAUrl = 2048;
  if (std::string row = json_of(Record{.value = value}); row.size() > kMostBytesInAUrl) {
    Call call("POST", name, {"search"});
    call.with("format", Format::ndjson).with("encoding", options.encoding).with(options);
    return parse<Found>(send(call.with_json(std::move(row))));
  }
  Call call("GET", name, {"search"});
  if (const auto* hash = std::get_if<std::uint64_t>(&value)) {
    call.with("value", *hash).with("encoding", Encoding::decimal);
  } else if (const auto* set = std::get_if<std::vector<std::string>>(&value)) {
    call.with("value", json_of(*set));
  } else {
    call.with("value", std::get<std::string>(value)).with("encoding", options.encoding);
  }
  return parse<Found>(send(call.with(options)));
}

Found Client::search_id(const std::string& name, const std::string& id, const SearchOptions& options) const {
  return parse<Found>(send(Call("GET", name, {"search"}).with("id", id).with(options)));
}

void Client::search_rows(const std::string& name, const Rows& rows, const Sink<FoundForRow>& sink,
                         const SearchOptions& options) const {
  read_rows(*this, Call("POST", name, {"search"}).with(options).with(rows), sink);
}

void Client::pairs(const std::string& name, const Sink<Pair>& sink, const PairOptions& options) const {
  Call call("GET", name, {"pairs"});
  call.with("radius", options.radius).with("similarity", options.similarity).with("with", options.with);
  read_rows(*this, call, sink);
}

void Client::groups(const std::string& name, const Sink<Group>& sink) const {
  read_rows(*this, Call("GET", name, {"groups"}), sink);
}

Changes Client::changes(const std::string& name, const ChangeOptions& options) const {
  Call call("GET", name, {"changes"});
  call.with("after", options.after).with("limit", options.limit);
  return parse<Changes>(send(call.with("wait", std::chrono::duration<double>(options.wait).count())));
}

Plan Client::plan(const std::string& name) const { return parse<Plan>(send(Call("GET", name, {"plan"}))); }

Ranges Client::ranges(const std::string& name) const {
  return parse<Ranges>(send(Call("GET", name, {"ranges"})));
}

std::uint64_t Client::link(const std::string& name, const Rows& links) const {
  return parse<Linked>(send(Call("POST", name, {"links"}).with(links))).linked;
}

void Client::links(const std::string& name, const Sink<Link>& sink) const {
  read_rows(*this, Call("GET", name, {"links"}), sink);
}

void Client::unlink(const std::string& name, const Link& link) const {
  send(Call("DELETE", name, {"links"}).with("a", link.a).with("b", link.b));
}

Neighbors Client::neighbors(const std::string& name, const std::string& id,
                            const NeighborOptions& options) const {
  Call call("GET", name, {"graph", "neighbors"});
  call.with("id", id).with("hops", options.hops).with("limit", options.limit);
  return parse<Neighbors>(send(call.explained(options.explain)));
}

Path Client::path(const std::string& name, const std::string& from, const std::string& to,
                  bool explain) const {
  return parse<Path>(
      send(Call("GET", name, {"graph", "path"}).with("from", from).with("to", to).explained(explain)));
}

Path Client::walk(const std::string& name, const std::string& id, const WalkOptions& options) const {
  Call call("GET", name, {"graph", "walk"});
  call.with("id", id).with("steps", options.steps).with("seed", options.seed);
  return parse<Path>(send(call.explained(options.explain)));
}

Related Client::related(const std::string& name, const std::string& id, const RelatedOptions& options) const {
  Call call("GET", name, {"graph", "related"});
  call.with("id", id)
      .with("restart", options.restart)
      .with("steps", options.steps)
      .with("seed", options.seed);
  return parse<Related>(send(call.with("limit", options.limit).explained(options.explain)));
}

std::vector<Partition> Client::partitions(const std::string& name) const {
  return parse<std::vector<Partition>>(send(Call("GET", name, {"graph", "partitions"})));
}

std::vector<Partition> Client::repartition(const std::string& name, const PartitionOptions& options) const {
  return parse<std::vector<Partition>>(
      send(Call("POST", name, {"graph", "partitions"}).with_json(json_of(options))));
}

Inspection Client::inspect(const Rows& rows) const {
  return parse<Inspection>(send(Call("POST", {"v1", "inspect"}).with(rows)));
}

void Client::dedup(const Settings& settings, const Rows& rows, const ByteSink& kept) const {
  send(Call("POST", {"v1", "dedup"}).with(settings).with(rows), kept);
}

void Client::dedup_dropped(const Settings& settings, const Rows& rows, const Sink<Dropped>& sink) const {
  read_rows(*this, Call("POST", {"v1", "dedup"}).with(settings).with(rows).with("output", "dropped"), sink);
}

void Client::dedup_groups(const Settings& settings, const Rows& rows, const Sink<Group>& sink) const {
  read_rows(*this, Call("POST", {"v1", "dedup"}).with(settings).with(rows).with("output", "groups"), sink);
}

void Client::join(const Settings& settings, const Rows& rows, const Sink<Pair>& sink) const {
  read_rows(*this, Call("POST", {"v1", "join"}).with(settings).with(rows), sink);
}

CountedCost Client::join_cost(const Settings& settings, const Rows& rows, std::uint64_t reducers) const {
  Call call("POST", {"v1", "join"});
  return parse<CountedCost>(
      send(call.with(settings).with(rows).with("output", "cost").with("reducers", reducers)));
}

Plan Client::plan(const Settings& settings, std::uint64_t records, std::uint64_t reducers) const {
  return parse<Plan>(
      send(Call("GET", {"v1", "plan"}).with(settings).with("records", records).with("reducers", reducers)));
}

Backup Client::backup() const { return parse<Backup>(send(Call("POST", {"v1", "backups"}))); }

std::vector<Backup> Client::backups() const {
  return parse<std::vector<Backup>>(send(Call("GET", {"v1", "backups"})));
}

void Client::remove_backup(const std::string& name) const {
  send(Call("DELETE", {"v1", "backups", path_name(name)}));
}

}  // namespace nearjoin::client
