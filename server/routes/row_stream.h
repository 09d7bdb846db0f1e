#pragma once

#include "index/answers.h"
#include "server/http/response.h"
#include "server/output/json_writer.h"

namespace nearjoin {

// An answer of any number of rows. Routes name the fields; only this class knows how rows are framed.
class RowStream {
 public:
  explicit RowStream(Response& response) : json_(response.body) {
    response.content_type = "application/x-ndjson";
  }

  // Returns where the row's fields go.
  JsonWriter& begin_row() { return json_.begin_object(); }
  void end_row() { json_.end_object().end_line(); }

  // Sinks that write a row for each pair or group. They must not outlive the stream.
  PairSink pair_sink();
  GroupSink group_sink();

 private:
  JsonWriter json_;
};

}  // namespace nearjoin
