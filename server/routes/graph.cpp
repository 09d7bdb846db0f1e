#include <array>
#include <random>

#include "formats/write/json_writer.h"
#include "server/routes/handlers.h"
#include "storage/graph/queries.h"

namespace nearjoin::server {
namespace {

// An answer that begins with a list of records.
class GraphCall {
 public:
  GraphCall(const Call& call, std::string_view start_parameter, std::string_view list_name)
      : call_(call),
        snapshot_(call.snapshot()),
        start_(call.query.required(start_parameter)),
        explain_(call.query.is_true("explain")),
        json_(call.response.body) {
    json_.begin_object().key(list_name);
  }

  // Each record becomes its id.
  storage::GraphQuery listing_ids() {
    return {snapshot_, start_, [this](std::string_view id, std::uint64_t) { list().text(id); },
            call_.response.context};
  }

  // Each record becomes an object, which `write_count` completes.
  storage::GraphQuery listing_records(
      std::uint64_t default_limit,
      const std::function<void(formats::JsonWriter&, std::uint64_t)>& write_count) {
    list();
    const auto sink = [this, write_count](std::string_view id, std::uint64_t count) {
      write_count(json_.begin_object().key("id").text(id), count);
      json_.end_object();
    };
    has_total_ = true;
    return {snapshot_, start_, sink, call_.response.context,
            call_.query.count("limit").value_or(default_limit)};
  }

  void finish(const storage::GraphAnswer& answer) {
    has_list_ ? json_.end_array() : json_.null();
    if (has_total_) json_.key("total").number(answer.total);
    if (explain_) {
      constexpr std::array kKinds{"index", "primary", "dynamic"};
      json_.key("explain").begin_object().key("partitions").number(answer.stats.partitions);
      json_.key("kind").text(kKinds.at(static_cast<std::size_t>(answer.stats.kind))).end_object();
    }
    json_.end_object().end_line();
  }

 private:
  formats::JsonWriter& list() { return std::exchange(has_list_, true) ? json_ : json_.begin_array(); }

  const Call& call_;
  storage::Snapshot snapshot_;
  std::string start_;
  bool explain_;
  formats::JsonWriter json_;
  bool has_list_ = false;
  bool has_total_ = false;
};

}  // namespace

void get_neighbours(const Call& call) {
  GraphCall graph(call, "id", "records");
  const storage::GraphQuery query = graph.listing_records(
      1000, [](formats::JsonWriter& json, std::uint64_t hops) { json.key("hops").number(hops); });
  graph.finish(query.neighbours(call.query.count("hops").value_or(1)));
}

void get_path(const Call& call) {
  GraphCall graph(call, "from", "path");
  graph.finish(graph.listing_ids().path_to(call.query.required("to")));
}

void get_walk(const Call& call) {
  GraphCall graph(call, "id", "path");
  const std::optional<std::uint64_t> seed = call.query.count("seed");
  graph.finish(graph.listing_ids().walk(call.query.count("steps").value_or(10),
                                        seed ? *seed : std::random_device()()));
}

void get_related(const Call& call) {
  const double restart = call.query.number("restart").value_or(0.15);
  if (restart < 0 || restart > 1) throw Error(ErrorCode::bad_request, "'restart' is a chance, from 0 to 1");
  const std::uint64_t steps = call.query.count("steps").value_or(100'000);
  GraphCall graph(call, "id", "records");
  const storage::GraphQuery query =
      graph.listing_records(100, [&](formats::JsonWriter& json, std::uint64_t visits) {
        json.key("score").quotient(visits, steps + 1);
      });
  graph.finish(query.related(restart, steps, call.query.count("seed").value_or(0)));
}

}  // namespace nearjoin::server
