#include "storage/upkeep/replan.h"

#include "index/schemes/planner.h"
#include "storage/catalog.h"
#include "storage/read/sample.h"
#include "storage/upkeep/flush.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kStepRecords = 1 << 15;

// Ends a rebuild whose algorithm is no longer the one that the settings ask for.
struct Superseded {};

bool outgrows(const Definition& definition, std::uint64_t values) {
  return values > definition.planned_for / 2 * 3;
}

// How far the next index is filled, and how many records the next step reads.
struct Filling {
  Seq filled = 0;
  std::size_t step = 64;
};

// Goes on until `until`, or a little past it.
void fill_some(CollectionState& state, Filling& filling, Seq until) {
  const auto version = state.current();
  while (filling.filled < until) {
    const FetchedRecords batch = version->records.read_from(filling.filled, filling.step, *version->disk);
    if (batch.records.empty()) {
      filling.filled = version->counters.next_seq;
      return;
    }
    const std::size_t count = version->next_index->batch_limit(
        batch.records.size(), [&](std::size_t i) { return batch[i].record.value; });
    index::Postings postings;
    for (const StoredRecord& stored : std::span(batch.records).first(count)) {
      if (!stored.record.value.empty()) postings.add(stored.record.value, stored.node);
    }
    std::size_t bytes = 0;
    state.update(Sync::no, [&](Version& next, Batch&) {
      bytes = next.next_index->apply({}, postings, index::InsertMode::unknown);
    });
    state.add_unflushed(bytes);
    filling = {batch[count - 1].seq + 1, std::min(2 * count, kStepRecords)};
  }
}

// Commits reach the new index too. Each step gains on them, however fast they come.
void fill_next_index(CollectionState& state, const QueryContext& context) {
  Filling filling;
  Seq end = state.current()->counters.next_seq;
  while (true) {
    context.check();
    flush_if_over_budget(state);
    const std::scoped_lock writing(state.writing);
    const Seq arrived = state.current()->counters.next_seq - end;
    end += arrived;
    fill_some(state, filling, filling.filled + arrived + 1);
    if (filling.filled >= end) return;
  }
}

// If the algorithm was changed meanwhile, the call for a new plan stands.
void note_planned(Definition& definition, const index::Settings& planned_with, std::uint64_t values) {
  if (definition.settings == planned_with) definition.planned_for = values;
}

void rebuild(CollectionState& state, const index::Settings& settings, const index::Plan& plan,
             std::uint64_t values, const QueryContext& context) {
  state.shared.disk.check_writable();
  const Owner owner = state.shared.next_owner++;
  state.update(Sync::no,
               [&](Version& next, Batch&) { next.next_index = empty_index(next.settings(), plan, owner); });
  try {
    fill_next_index(state, context.also_checking([&] {
      state.shared.disk.check_writable();  // flushing the new index must not use up the reserve
      if (state.current()->settings() != settings) throw Superseded{};
    }));
    flush(state);
  } catch (...) {
    state.update(Sync::no, [](Version& next, Batch& /*batch*/) { next.next_index.reset(); });
    state.shared.erase(owner);
    throw;
  }
  Owner replaced = 0;
  state.update(Sync::no, [&](Version& next, Batch& batch) {
    replaced = next.definition->index_owner;
    batch.erase_owner(replaced);
    next.index = *std::exchange(next.next_index, std::nullopt);
    redefine(next, batch, [&](Definition& definition) {
      definition.index_owner = owner;
      definition.plan = plan;
      note_planned(definition, settings, values);
    });
  });
  state.shared.note_erased(replaced);
}

// As when a request is sent again.
bool is_mostly_stored(const Version& version, const Values& sample) {
  std::vector<std::string_view> some;
  for (std::size_t i = 0; i < sample.size(); i += sample.size() / 16 + 1) some.push_back(sample[i]);
  std::size_t stored = 0;
  version.index.search(version.lookup_of(some, {}, index::CachePolicy::bulk),
                       version.reading(index::CachePolicy::bulk),
                       [&](std::span<const index::Hit> hits, std::span<index::Distance> /*limits*/) {
                         stored += hits.size();
                       });
  return 2 * stored > some.size();
}

// The caller holds `state.planning`.
void plan_for(CollectionState& state, const formats::RowSet& arriving, const QueryContext& context) {
  auto version = state.current();
  const auto definition = version->definition;
  const std::uint64_t total = version->counters.nodes + arriving.count;
  Values sample = arriving.sample;
  add_stored_sample(
      *version, formats::kSampleSize * version->counters.nodes / std::max<std::uint64_t>(total, 1), sample);
  version.reset();

  const index::Settings& settings = definition->settings;
  const index::Workload workload{index::Use::stored, std::max(total + total / 4, kFirstPlanValues), sample};
  const index::Plan plan = index::choose_plan(settings, workload);
  const bool is_allowed =
      settings.algorithm == index::kAutomatic || settings.algorithm == definition->plan.algorithm;
  if (!is_allowed || index::is_worth_rebuilding(settings, workload, definition->plan, plan)) {
    try {
      return rebuild(state, settings, plan, workload.values, context);
    } catch (const Superseded&) {
      return;
    }
  }
  state.update(Sync::no, [&](Version& next, Batch& batch) {
    redefine(next, batch, [&](Definition& kept) { note_planned(kept, settings, workload.values); });
  });
}

}  // namespace

bool needs_replanning(const Version& version) {
  const Definition& definition = *version.definition;
  const std::string& wanted = definition.settings.algorithm;
  return definition.planned_for == 0 || outgrows(definition, version.counters.nodes) ||
         (wanted != index::kAutomatic && wanted != definition.plan.algorithm);
}

void replan(CollectionState& state, const QueryContext& context) {
  const std::unique_lock lock(state.planning, std::try_to_lock);  // an upload may be at it
  if (lock.owns_lock() && needs_replanning(*state.current())) plan_for(state, {}, context);
}

void replan_for_arrival(CollectionState& state, const formats::RowSet& rows, const QueryContext& context) {
  const auto is_due = [&] {
    const auto version = state.current();
    return rows.count >= version->counters.nodes / 2 &&
           outgrows(*version->definition, version->counters.nodes + rows.count) &&
           !is_mostly_stored(*version, rows.sample);
  };
  if (!is_due()) return;
  const std::scoped_lock lock(state.planning);
  if (is_due()) plan_for(state, rows, context);
}

}  // namespace nearjoin::storage
