#pragma once

#include <optional>
#include <string>

#include "engine/streams.h"
#include "formats/input.h"
#include "server/http/response.h"
#include "server/http/target.h"
#include "storage/database.h"

namespace prometheus {
class Registry;
}

namespace nearjoin::server {

// A request that has found its route, and the readings of it that routes share.
struct Call {
  storage::Database& database;
  std::uint64_t max_body;  // after decompression
  Quota& long_polls;
  const prometheus::Registry& request_metrics;
  const Request& request;
  Response& response;
  Query query;
  std::string name;  // {name} in the route's pattern
  std::string id;    // {id}

  std::shared_ptr<storage::Collection> collection() const { return database.find(name); }
  storage::Snapshot snapshot() const { return collection()->snapshot(); }

  // The body as UTF-8. `charset` is told what it was decoded from, as InputOptions has it.
  formats::ReadAt body(std::string* charset = nullptr) const;
  // A small body of settings. Throws bad_request, with the example, unless it is a JSON object.
  nlohmann::json json_object(std::string_view example) const;

  // What the parameters and headers say about the rows in the body.
  formats::InputOptions input_options() const;

  // Makes the answer a stream of rows, in the form that the client prefers.
  formats::RowOutput row_output() const;

  // The threshold that overrides the collection's, if one is given.
  std::optional<index::Distance> threshold(const index::Settings& settings) const;
};

}  // namespace nearjoin::server
