// The verb dedup, which gives the kept rows, the dropped rows, the groups or a report.

#include <fmt/format.h>

#include "base/coding.h"
#include "engine/answers.h"
#include "engine/exclusion.h"
#include "engine/kept_rows.h"
#include "engine/report.h"
#include "engine/selecting.h"
#include "engine/verbs.h"

namespace nearjoin::engine {
namespace {

// Why a row was dropped.
struct Verdict {
  std::size_t part = 0;  // of the corpus, in which the row lies
  index::Duplicate duplicate;
  bool is_excluded = false;  // the row that it repeats is one of `against`
};

using VerdictSink = std::function<void(const formats::Rows& rows, std::size_t row, const Verdict&)>;

struct Dropped {
  std::uint64_t all = 0;
  std::uint64_t excluded = 0;
};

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
  RowsAside(const index::Settings& settings, Include include, Scratch scratch)
      : settings_(settings), include_(include), scratch_(std::move(scratch)) {}

  formats::RowSet with_located_ids(formats::RowSet set) {
    constexpr std::uint64_t kLocationBytes = 8;
    set.bytes += set.count * kLocationBytes;
    set.read = [this, read = set.read](std::size_t batch_rows,
                                       const std::function<void(const formats::Rows&)>& visit) {
      read(batch_rows, [&](formats::Rows rows) {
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
      write_record(json.begin_object(), record_of(rows, row, rows.ids[row]), settings_, include_);
      json.end_object();
      out.drain();
      ids.push_back(LocatedId{size_ + start, text.size() - start, rows.ids[row]}.packed());
    }
    scratch_.append(text);
    size_ += text.size();
    return ids;
  }

  const index::Settings& settings_;
  Include include_;
  Scratch scratch_;
  std::uint64_t size_ = 0;
};

// Gives every row its verdict, and writes the kept ones if they are wanted.
class Judge {
 public:
  // The second corpus, if there is one, is that of `against`.
  Judge(Call& call, const std::vector<Corpus>& corpora, RowsAside* aside)
      : corpus_(corpora.front()),
        rows_(aside != nullptr ? aside->with_located_ids(corpus_.input.rows) : corpus_.input.rows),
        join_{corpus_.input.settings,
              call.memory_for_join([&] { return index::memory_to_index(corpus_.input.settings, rows_); }),
              call.context} {
    if (wants_kept_rows(call.options)) kept_.emplace(call, corpus_.parts);
    if (corpora.size() == 1) return;
    const formats::RowSet& others = corpora.back().input.rows;
    join_.memory -= std::min(Exclusion::kMemory, join_.memory / 2);
    exclusion_.emplace(join_, corpus_.input.rows,
                       aside != nullptr ? aside->with_located_ids(others) : others);
    rows_ = exclusion_->blanked(rows_, /*have_originals=*/aside != nullptr);
  }

  static bool wants_kept_rows(const Parameters& options) {
    return options.value("output") == "kept" || options.text("output_dir");
  }

  Dropped run(const VerdictSink& on_dropped = {}) {
    Dropped dropped;
    std::uint64_t position = 0;
    std::size_t part = 0;
    std::uint64_t end_of_part = corpus_.parts[0].rows;
    join_.dedup(rows_, [&](const formats::Rows& rows, std::size_t row,
                           const std::optional<index::Duplicate>& duplicate) {
      while (position == end_of_part && part + 1 < corpus_.parts.size())
        end_of_part += corpus_.parts[++part].rows;
      const auto excluded = exclusion_ ? exclusion_->match_of(position) : std::nullopt;
      ++position;
      if (!duplicate && !excluded) {
        if (kept_) kept_->add(part, rows.sources[row]);
        return;
      }
      ++dropped.all;
      dropped.excluded += excluded ? 1 : 0;
      if (on_dropped) on_dropped(rows, row, {part, excluded ? *excluded : *duplicate, excluded.has_value()});
    });
    if (kept_) kept_->finish();
    return dropped;
  }

 private:
  const Corpus& corpus_;
  formats::RowSet rows_;
  index::OneShot join_;
  std::optional<KeptRows> kept_;
  std::optional<Exclusion> exclusion_;
};

Dropped write_dropped(Call& call, const std::vector<Corpus>& corpora) {
  const Corpus& corpus = corpora.front();
  const index::Settings& settings = corpus.input.settings;
  const bool shows_kept = call.options.text("include").has_value();
  const Include include = include_from(call.options);
  formats::Columns columns{"line", "id"};
  if (corpus.names_files) columns.insert(columns.begin(), "file");
  if (include.value) columns.emplace_back("value");
  if (include.meta) columns.emplace_back("meta");
  columns.emplace_back("duplicate_of");
  if (corpora.size() > 1) columns.emplace_back("against");
  if (shows_kept) columns.emplace_back("kept");

  RowsAside aside(settings, include, call.scratch());
  const auto locate = [&](std::string_view id) {
    return shows_kept ? LocatedId::unpack(id) : LocatedId{.id = id};
  };
  Judge judge(call, corpora, shows_kept ? &aside : nullptr);
  formats::RowStream stream(call.begin_rows(), with_distance(columns, settings));
  return judge.run([&](const formats::Rows& rows, std::size_t row, const Verdict& verdict) {
    formats::JsonWriter& json = stream.begin_row();
    if (corpus.names_files) json.key("file").text(corpus.parts[verdict.part].name);
    json.key("line").number(rows.lines[row]);
    const std::string_view id = locate(rows.ids[row]).id;
    write_record(json, shows_kept ? record_of(rows, row, id) : index::Record{.id = id}, settings, include);
    const LocatedId kept = locate(verdict.duplicate.of);
    json.key("duplicate_of").text(kept.id);
    if (corpora.size() > 1) json.key("against").boolean(verdict.is_excluded);
    if (shows_kept) json.key("kept").json(aside.json_at(kept));
    write_distance(json, verdict.duplicate.distance, settings);
    stream.end_row();
  });
}

Dropped write_report(Call& call, const std::vector<Corpus>& corpora) {
  const index::Input& input = corpora.front().input;
  RowsAside aside(input.settings, {.value = true, .meta = true}, call.scratch());
  const auto item_at = [&](std::string_view id) {
    return item_of_record(aside.json_at(LocatedId::unpack(id)));
  };
  Judge judge(call, corpora, &aside);
  formats::Framing page{.content_type = "text/html; charset=utf-8"};
  call.begin_kept_rows(page);
  Report report(input.settings, "row", call.scratch());
  const Dropped dropped = judge.run([&](const formats::Rows& rows, std::size_t row, const Verdict& verdict) {
    if (report.is_full()) return;
    const auto& [kept, distance] = verdict.duplicate;
    report.add(std::string(kept), item_at(kept), item_at(rows.ids[row]),
               static_cast<double>(distance.numerator) / static_cast<double>(distance.denominator));
  });
  report.write(call.out, input.rows.count, dropped.all);
  return dropped;
}

// The input, and then that of `against` if it is given.
std::vector<Corpus> read_corpora(Call& call, const JoinReading& reading) {
  std::vector<Corpus> corpora;
  corpora.emplace_back(call, call.open_files(0, reading.options), reading.options);
  if (call.options.text("against")) {
    formats::InputOptions options = JoinReading(call, 1).options;
    options.keep_originals = reading.options.keep_originals;
    corpora.emplace_back(call, call.open_against(options), options, 1).names_files = true;
  }
  Corpus::check_alike(corpora, reading.settings);
  return corpora;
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
  reading.options.keep_sources = Judge::wants_kept_rows(call.options);
  reading.options.keep_originals = call.options.text("include").has_value();
  if (reading.options.keep_originals && output != "dropped")
    refuse("'⟦include⟧' applies only with ⟦output=dropped⟧");
  if (output == "report") reading.options.keep_originals = true;
  const index::Cohesion cohesion = cohesion_from(call.options);
  if (!cohesion.is_zero() && output != "groups") refuse("'⟦cohesion⟧' applies only with ⟦output=groups⟧");
  for (const char* option : {"against", "output_dir"}) {
    if (call.options.text(option) && output == "groups")
      refuse(fmt::format("'⟦{}⟧' does not apply with ⟦output=groups⟧", option));
  }
  const std::vector<Corpus> corpora = read_corpora(call, reading);
  const index::Input& input = corpora.front().input;

  call.stage("comparing");
  const std::string rows = counted(input.rows.count, "row");
  if (output == "groups")
    return call.sum_up(fmt::format("{}: {}", rows, write_groups(call, input, cohesion)));
  const Dropped dropped = output == "kept"
                              ? Judge(call, corpora, nullptr).run()
                              : (output == "report" ? write_report : write_dropped)(call, corpora);
  std::string summary =
      fmt::format("{}: {} kept, {} dropped", rows, fmt::group_digits(input.rows.count - dropped.all),
                  fmt::group_digits(dropped.all));
  if (corpora.size() > 1)
    summary += fmt::format(", {} of them for matching the other input", fmt::group_digits(dropped.excluded));
  call.sum_up(summary);
}

}  // namespace nearjoin::engine
