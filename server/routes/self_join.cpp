#include "formats/write/row_stream.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {

void get_pairs(const Call& call) {
  const storage::Snapshot snapshot = call.collection()->snapshot_to_stream();
  const auto threshold = call.threshold(snapshot.settings());
  const index::PairSink sink = engine::stream_pairs(call.row_output(), snapshot.settings().metric);
  if (const auto other = call.query.text("with")) {
    snapshot.pairs_with(call.database.find(*other)->snapshot_to_stream(), threshold, sink,
                        call.response.context);
  } else {
    snapshot.pairs(threshold, sink, call.response.context);
  }
}

void get_groups(const Call& call) {
  call.collection()->snapshot_to_stream().groups(engine::stream_groups(call.row_output()),
                                                 call.response.context);
}

}  // namespace nearjoin::server
