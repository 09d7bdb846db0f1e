#include <fmt/format.h>

#include "formats/link_list.h"
#include "formats/write/row_stream.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {

void store_links(const Call& call) {
  const auto collection = call.collection();
  std::uint64_t linked = 0;
  formats::read_links(call.body(), call.input_options(), [&](const Strings& ends) {
    call.response.context.check();
    linked += collection->link(ends);
  });
  formats::JsonWriter(call.response.body).begin_object().key("linked").number(linked).end_object().end_line();
}

void export_links(const Call& call) {
  const storage::Snapshot snapshot = call.collection()->snapshot_to_stream();
  formats::RowStream stream(call.row_output(), {"a", "b"});
  snapshot.links(
      [&](std::string_view older, std::string_view newer) {
        stream.begin_row().key("a").text(older).key("b").text(newer);
        stream.end_row();
      },
      call.response.context);
}

void delete_link(const Call& call) {
  Strings ends;
  for (const char* end : {"a", "b"}) ends.push_back(call.query.required(end));
  if (call.collection()->unlink(ends) == 0) {
    throw Error(ErrorCode::not_found,
                fmt::format("'{}' has no link between '{}' and '{}'", call.name, ends[0], ends[1]));
  }
  call.response.status = 204;
}

}  // namespace nearjoin::server
