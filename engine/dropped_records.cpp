// Of a kept row, a join remembers only the id. So every row is set aside as JSON, and the join is given ids
// that start with where that lies.

#include "engine/dropped_records.h"

#include "base/coding.h"

namespace nearjoin::engine {
namespace {

struct LocatedId {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string_view id;

  std::string packed() const {
    std::string bytes;
    put_number(bytes, offset);
    put_number(bytes, size);
    return bytes.append(id);
  }

  static LocatedId unpack(std::string_view bytes) {
    Decoder decoder(bytes);
    return {decoder.number(), decoder.number(), decoder.rest()};
  }
};

index::Record record_of(const formats::Rows& rows, std::size_t row, std::string_view id) {
  return {.id = id, .value = rows.values[row], .original = rows.originals[row], .meta = rows.metas[row]};
}

// The input's rows, which are set aside as they are read.
class RowsAside {
 public:
  RowsAside(const index::Input& input, Include include, const Scratch& scratch)
      : input_(input), include_(include), scratch_(scratch) {}

  formats::RowSet with_located_ids() {
    constexpr std::uint64_t kLocationBytes = 8;
    formats::RowSet set = input_.rows;
    set.bytes += set.count * kLocationBytes;
    set.read = [this](std::size_t batch_rows, const std::function<void(const formats::Rows&)>& visit) {
      input_.rows.read(batch_rows, [&](formats::Rows rows) {
        rows.ids = set_aside(rows);
        visit(rows);
      });
    };
    return set;
  }

  std::string json_at(const LocatedId& located) const {
    std::string json(located.size, 0);
    scratch_.read_at(located.offset, json);
    return json;
  }

 private:
  Strings set_aside(const formats::Rows& rows) {
    Strings ids;
    std::string text;
    formats::OutputBuffer out([&](std::string_view bytes) { text += bytes; });
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t start = text.size();
      formats::JsonWriter json(out);
      write_record(json.begin_object(), record_of(rows, row, rows.ids[row]), input_.settings, include_);
      json.end_object();
      out.drain();
      ids.push_back(LocatedId{size_ + start, text.size() - start, rows.ids[row]}.packed());
    }
    scratch_.append(text);
    size_ += text.size();
    return ids;
  }

  const index::Input& input_;
  Include include_;
  const Scratch& scratch_;
  std::uint64_t size_ = 0;
};

}  // namespace

std::optional<Include> include_for(std::string_view output, const Parameters& parameters) {
  if (!parameters.text("include")) return std::nullopt;
  if (output != "dropped")
    throw Error(ErrorCode::bad_request, "'include' applies only where the output is dropped");
  return include_from(parameters);
}

std::uint64_t write_dropped_records(const index::Input& input, Include include, const MakeJoin& make_join,
                                    const Scratch& scratch, formats::RowOutput output) {
  formats::Columns columns{"line", "id"};
  if (include.value) columns.emplace_back("value");
  if (include.meta) columns.emplace_back("meta");
  columns.insert(columns.end(), {"duplicate_of", "kept"});

  RowsAside aside(input, include, scratch);
  const formats::RowSet located = aside.with_located_ids();
  formats::RowStream stream(output, with_distance(columns, input.settings.metric));
  std::uint64_t dropped = 0;
  make_join(located)->dedup([&](const formats::Rows& rows, std::size_t row,
                                const std::optional<index::Duplicate>& duplicate) {
    if (!duplicate) return;
    ++dropped;
    formats::JsonWriter& json = stream.begin_row().key("line").number(rows.lines[row]);
    write_record(json, record_of(rows, row, LocatedId::unpack(rows.ids[row]).id), input.settings, include);
    const LocatedId kept = LocatedId::unpack(duplicate->of);
    json.key("duplicate_of").text(kept.id).key("kept").json(aside.json_at(kept));
    write_distance(json, duplicate->distance, input.settings.metric);
    stream.end_row();
  });
  return dropped;
}

}  // namespace nearjoin::engine
