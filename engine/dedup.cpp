// The verb dedup, which gives the kept rows, the dropped rows or the groups.

#include <fmt/format.h>

#include "base/coding.h"
#include "engine/answers.h"
#include "engine/reading.h"
#include "engine/selecting.h"
#include "engine/verbs.h"
#include "formats/bytes/charsets.h"

namespace nearjoin::engine {
namespace {

using Verdict = std::optional<index::Duplicate>;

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

// Of a kept row, a join remembers only the id. So to show that row beside a dropped one, every row is set
// aside as JSON, and the join is given ids that start with where it lies.
class RowsAside {
 public:
  RowsAside(const index::Input& input, Include include, Scratch scratch)
      : input_(input), include_(include), scratch_(std::move(scratch)) {}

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
  Scratch scratch_;
  std::uint64_t size_ = 0;
};

index::OneShot deduplicator(Call& call, const index::Settings& settings, const formats::RowSet& rows) {
  return {settings, call.memory_for_join([&] { return index::memory_to_index(settings, rows); }),
          call.context};
}

// Returns how many rows were dropped, as does the next.
std::uint64_t write_kept(Call& call, index::Input& input) {
  const index::OneShot join = deduplicator(call, input.settings, input.rows);
  call.begin_kept_rows(input.framing);
  const formats::ByteSink write =
      formats::encoder(input.framing.charset, [&](std::string_view bytes) { call.out.append(bytes); });
  write(input.framing.opening);
  std::uint64_t kept = 0;
  join.dedup(input.rows, [&](const formats::Rows& rows, std::size_t row, const Verdict& duplicate) {
    if (duplicate) return;
    if (kept++ > 0 && !input.framing.separator.empty()) write(input.framing.separator);
    write(rows.sources[row]);
  });
  write(input.framing.closing);
  write({});
  return input.rows.count - kept;
}

std::uint64_t write_dropped(Call& call, const index::Input& input) {
  const bool shows_kept = call.options.text("include").has_value();
  const Include include = include_from(call.options);
  formats::Columns columns{"line", "id"};
  if (include.value) columns.emplace_back("value");
  if (include.meta) columns.emplace_back("meta");
  columns.emplace_back("duplicate_of");
  if (shows_kept) columns.emplace_back("kept");

  RowsAside aside(input, include, call.scratch());
  const formats::RowSet joined = shows_kept ? aside.with_located_ids() : input.rows;
  const auto locate = [&](std::string_view id) {
    return shows_kept ? LocatedId::unpack(id) : LocatedId{.id = id};
  };
  const index::OneShot join = deduplicator(call, input.settings, joined);
  formats::RowStream stream(call.begin_rows(), with_distance(columns, input.settings));
  std::uint64_t dropped = 0;
  join.dedup(joined, [&](const formats::Rows& rows, std::size_t row, const Verdict& duplicate) {
    if (!duplicate) return;
    ++dropped;
    formats::JsonWriter& json = stream.begin_row().key("line").number(rows.lines[row]);
    const std::string_view id = locate(rows.ids[row]).id;
    write_record(json, shows_kept ? record_of(rows, row, id) : index::Record{.id = id}, input.settings,
                 include);
    const LocatedId kept = locate(duplicate->of);
    json.key("duplicate_of").text(kept.id);
    if (shows_kept) json.key("kept").json(aside.json_at(kept));
    write_distance(json, duplicate->distance, input.settings);
    stream.end_row();
  });
  return dropped;
}

// Returns a summary.
std::string write_groups(Call& call, const index::Input& input, index::Cohesion cohesion) {
  const auto wanted = [&] { return memory_to_group(cohesion, input.settings, input.rows); };
  const index::OneShot join{input.settings, call.memory_for_join(wanted), call.context};
  const index::GroupSink write = stream_groups(call.begin_rows());
  std::uint64_t groups = 0;
  std::uint64_t members = 0;
  const index::GroupSink count_and_write = [&](std::string_view id, std::uint64_t position,
                                               std::uint64_t size) {
    write(id, position, size);
    groups += position == 0 ? 1 : 0;
    ++members;
  };
  join.groups(input.rows, count_and_write, cohesion);
  return fmt::format("{} with {}", counted(groups, "group"), counted(members, "row"));
}

}  // namespace

void dedup(Call& call) {
  const std::string output = call.options.value("output");
  JoinReading reading(call);
  reading.options.keep_sources = output == "kept";
  reading.options.keep_originals = call.options.text("include").has_value();
  if (reading.options.keep_originals && output != "dropped")
    refuse("'⟦include⟧' applies only with ⟦output=dropped⟧");
  const index::Cohesion cohesion = cohesion_from(call.options);
  if (!cohesion.is_zero() && output != "groups") refuse("'⟦cohesion⟧' applies only with ⟦output=groups⟧");
  index::Input input = Text(call, reading.options).check(reading.settings);

  call.stage("comparing");
  const std::string rows = counted(input.rows.count, "row");
  if (output == "groups")
    return call.sum_up(fmt::format("{}: {}", rows, write_groups(call, input, cohesion)));
  const std::uint64_t dropped = output == "kept" ? write_kept(call, input) : write_dropped(call, input);
  call.sum_up(fmt::format("{}: {} kept, {} dropped", rows, fmt::group_digits(input.rows.count - dropped),
                          fmt::group_digits(dropped)));
}

}  // namespace nearjoin::engine
