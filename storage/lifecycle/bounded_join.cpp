#include "storage/lifecycle/bounded_join.h"

#include "storage/read/snapshot.h"

namespace nearjoin::storage {
namespace {

// Rows that share an id must stay separate, so each stored id starts with its row's number.
constexpr std::size_t kPrefix = 5;

formats::Rows numbered(const formats::Rows& rows, std::uint64_t& next_number) {
  formats::Rows copy{.lines = rows.lines, .values = rows.values};
  std::string id;
  for (std::size_t row = 0; row < rows.size(); ++row, ++next_number) {
    id.assign(reinterpret_cast<const char*>(&next_number), kPrefix).append(rows.ids[row]);
    copy.ids.push_back(id);
    copy.originals.push_back({});
    copy.metas.push_back({});
  }
  return copy;
}

class BoundedJoin final : public index::OneShot {
 public:
  BoundedJoin(Budget& budget, MakeScratch make_scratch, const index::Settings& settings,
              const formats::RowSet& rows, QueryContext context)
      : budget_(budget),
        make_scratch_(std::move(make_scratch)),
        settings_(settings),
        rows_(rows),
        context_(std::move(context)) {}

  void pairs(const index::PairSink& sink) override {
    if (ran_in_memory(index::memory_to_join(settings_, rows_),
                      [&](index::OneShot& join) { join.pairs(sink); }))
      return;
    const auto scratch = store_all({.report = Report::none}, {}, [](const formats::Rows&) {});
    const index::PairSink unnumbered = [&](std::string_view older, std::string_view newer,
                                           index::Distance distance) {
      sink(older.substr(kPrefix), newer.substr(kPrefix), distance);
    };
    Snapshot(scratch->state.current()).pairs(settings_.threshold, unnumbered, context_);
  }

  void groups(const index::GroupSink& sink) override {
    if (ran_in_memory(index::memory_to_join(settings_, rows_),
                      [&](index::OneShot& join) { join.groups(sink); }))
      return;
    const auto scratch = store_all({.report = Report::none}, {}, [](const formats::Rows&) {});
    const index::GroupSink unnumbered = [&](std::string_view id, std::uint64_t position, std::uint64_t size) {
      sink(id.substr(kPrefix), position, size);
    };
    Snapshot(scratch->state.current()).groups(unnumbered, context_);
  }

  // Verdicts wait for the end of their batch, so that a slow client holds up no commit.
  void dedup(const index::VerdictSink& sink) override {
    if (ran_in_memory(index::memory_to_dedup(settings_, rows_),
                      [&](index::OneShot& join) { join.dedup(sink); }))
      return;
    Strings originals;
    std::vector<std::optional<index::Distance>> distances;
    const OutcomeSink note = [&](const Outcome& outcome) {
      const auto matches = outcome.answer.matches();
      originals.push_back(matches.empty() ? "" : matches[0].record.id.substr(kPrefix));
      distances.push_back(matches.empty() ? std::nullopt : std::optional(matches[0].distance));
    };
    store_all({.skip_matching = true, .report = Report::all, .limit = 1, .ids_only = true}, note,
              [&](const formats::Rows& batch) {
                for (std::size_t row = 0; row < batch.size(); ++row) {
                  const std::optional<index::Distance> distance = distances[row];
                  sink(batch, row,
                       distance ? std::optional(index::Duplicate{originals[row], *distance}) : std::nullopt);
                }
                originals.clear();
                distances.clear();
              });
  }

 private:
  bool ran_in_memory(std::uint64_t bytes, const std::function<void(index::OneShot&)>& run) {
    const MemoryLease lease(budget_.work, bytes);
    if (lease.bytes() < bytes) return false;
    run(*index::join_in_memory(settings_, rows_, context_));
    return true;
  }

  std::shared_ptr<CollectionCore> store_all(const StoreOptions& options, const OutcomeSink& sink,
                                            const std::function<void(const formats::Rows&)>& after_batch) {
    formats::RowSet renamed = rows_;
    renamed.read = [&](std::size_t batch_rows, const std::function<void(const formats::Rows&)>& store) {
      std::uint64_t next_number = 0;
      rows_.read(batch_rows, [&](const formats::Rows& batch) {
        store(numbered(batch, next_number));
        after_batch(batch);
      });
    };
    auto scratch = make_scratch_(settings_, rows_);
    scratch->store(renamed, options, sink, context_);
    return scratch;
  }

  Budget& budget_;
  MakeScratch make_scratch_;
  index::Settings settings_;
  const formats::RowSet& rows_;
  QueryContext context_;
};

}  // namespace

std::unique_ptr<index::OneShot> bounded_join(Budget& budget, MakeScratch make_scratch,
                                             const index::Settings& settings, const formats::RowSet& rows,
                                             QueryContext context) {
  return std::make_unique<BoundedJoin>(budget, std::move(make_scratch), settings, rows, std::move(context));
}

}  // namespace nearjoin::storage
