#include "server/routes/row_stream.h"

#include "server/routes/fields.h"

namespace nearjoin {

PairSink RowStream::pair_sink() {
  return [this](std::string_view older, std::string_view newer, Distance distance) {
    write_pair(begin_row(), older, newer, distance);
    end_row();
  };
}

GroupSink RowStream::group_sink() {
  return [this](std::string_view id, std::uint64_t position, std::uint64_t size) {
    if (position == 0) begin_row().key("group").text(id).key("size").number(size).key("ids").begin_array();
    json_.text(id);
    if (position + 1 < size) return;
    json_.end_array();
    end_row();
  };
}

}  // namespace nearjoin
