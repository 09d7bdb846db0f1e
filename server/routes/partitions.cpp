#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/write/json_writer.h"
#include "index/graph/partitioner.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

storage::PartitionOptions options_in_body(const Call& call) {
  storage::PartitionOptions options;
  if (call.request.body.size() == 0) return options;
  const nlohmann::json body = call.json_object(R"({"sets": 2, "partitions": 16})");
  for (const auto& [name, value] : body.items()) {
    if (name != "sets" && name != "partitions") {
      throw Error(ErrorCode::bad_request,
                  fmt::format("unknown setting {}; give sets, partitions or both", excerpt(name)));
    }
    const std::uint64_t most = name == "sets" ? index::kMaxPartitionSets : storage::kMaxPartitions;
    if (!value.is_number_unsigned() || value == 0 || value > most)
      throw Error(ErrorCode::bad_request, fmt::format("{} must be an integer from 1 to {}", name, most));
    (name == "sets" ? options.sets : options.partitions) = value;
  }
  return options;
}

}  // namespace

void get_partitions(const Call& call) {
  formats::JsonWriter json(call.response.body);
  json.begin_object().key("partitions").begin_array();
  call.snapshot().partitions([&](const storage::PartitionReport& partition) {
    json.begin_object().key("partition").number(partition.number);
    json.key("kind").text(partition.set ? "primary" : "dynamic").key("set");
    partition.set ? json.number(*partition.set) : json.null();
    json.key("records").number(partition.records).key("bytes").number(partition.bytes);
    json.key("cut_edges").number(partition.cut_edges);
    json.key("internal_queries").number(partition.internal_queries);
    json.key("crossing_queries").number(partition.crossing_queries);
    json.key("replicated").boolean(partition.replicated).end_object();
  });
  json.end_array().end_object().end_line();
}

void make_partitions(const Call& call) {
  call.collection()->repartition(options_in_body(call), call.response.context);
  get_partitions(call);
}

}  // namespace nearjoin::server
