#include "storage/database.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <shared_mutex>

#include "index/metrics/registry.h"
#include "index/schemes/planner.h"
#include "storage/backups.h"
#include "storage/kv/folder.h"
#include "storage/lifecycle/background.h"
#include "storage/lifecycle/bounded_join.h"
#include "storage/lifecycle/migration.h"
#include "storage/state/catalog.h"

namespace nearjoin::storage {
namespace {

void check_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 64 || !std::all_of(name.begin(), name.end(), is_allowed)) {
    refuse("a collection's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -");
  }
}

// The planning thread notices a new algorithm, and builds its index.
void change_settings(CollectionState& state, const index::Settings& settings) {
  const auto definition = state.current()->definition;
  if (definition->settings == settings) return;
  index::Settings allowed = definition->settings;
  allowed.algorithm = settings.algorithm;
  if (allowed != settings) {
    throw Error(
        ErrorCode::conflict,
        fmt::format(
            "the collection {} exists with the settings {}, of which only algorithm may change; delete "
            "it first, or choose another name",
            definition->name, verbatim(index::settings_to_json(definition->settings).dump())));
  }
  index::refuse_if_hopeless(
      settings,
      {index::Use::stored, std::max(state.current()->counters.distinct_values, kFirstPlanValues), {}});
  state.apply(ChangeSettings{settings}, Sync::yes);
}

std::uint64_t random_uid() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace

struct Database::Parts {
  explicit Parts(const DatabaseOptions& options)
      : folder(options.folder),
        shared(folder.rocksdb(), options.memory, options.rebalancing.replicates, {.env = options.env}) {}

  void load() {
    erase_unnamed_keyspaces();
    migrate_text(shared);
    for (const auto& core : load_collections(shared)) add(core);
    if (folder.is_rewound()) expire_cursors();
  }

  void add(std::shared_ptr<CollectionCore> core) {
    const auto collection = std::make_shared<Collection>(std::move(core));
    const std::scoped_lock lock(listing);
    collections.emplace(collection->name(), collection);
  }

  Cores cores() const {
    const std::shared_lock lock(listing);
    Cores all(scratch.begin(), scratch.end());
    for (const auto& [name, collection] : collections) all.emplace_back(collection, &collection->core());
    return all;
  }

  // Keyspaces that no collection names were left by work that a crash cut short.
  void erase_unnamed_keyspaces() {
    std::set<KeyspaceId> named{kNoKeyspace};
    for (const Definition& definition : load_definitions(DiskView(shared.disk)))
      named.insert({definition.keyspace, definition.index_keyspace, definition.graph_keyspace});
    shared.note_in_use(*named.rbegin());
    Batch batch(shared.disk);
    for (const KeyspaceId keyspace : DiskView(shared.disk).keyspaces()) {
      if (named.contains(keyspace)) continue;
      batch.erase_keyspace(keyspace);
      shared.note_in_use(keyspace);
    }
    shared.disk.write(batch, Sync::no);
  }

  void expire_cursors() {
    for (const auto& [name, collection] : collections)
      collection->core().state.apply(ChangeUid{random_uid()}, Sync::yes);
    folder.set_rewound(false);
  }

  std::shared_ptr<Collection> find(const std::string& name) const {
    const std::shared_lock lock(listing);
    const auto found = collections.find(name);
    return found == collections.end() ? nullptr : found->second;
  }

  // One without a name is temporary, and its writes are not synced.
  std::shared_ptr<CollectionCore> make(const std::string& name, const index::Settings& settings,
                                       const index::Workload& workload) {
    index::refuse_if_hopeless(settings, workload);
    const Definition definition{.name = name,
                                .keyspace = shared.new_keyspace(),
                                .uid = random_uid(),
                                .settings = settings,
                                .index_keyspace = shared.new_keyspace(),
                                .plan = index::choose_plan(settings, workload),
                                .planned_for = workload.values};
    return std::make_shared<CollectionCore>(shared, empty_version(definition, shared.budget),
                                            name.empty() ? Sync::no : Sync::yes);
  }

  // It has no name, so its definition is never saved, and after a crash opening clears it away.
  std::shared_ptr<CollectionCore> make_scratch(const index::Settings& settings, const formats::RowSet& rows) {
    const auto made =
        make("", settings, {index::Use::stored, std::max(rows.count, kFirstPlanValues), rows.sample});

    {
      const std::scoped_lock lock(listing);
      scratch.insert(made);
    }
    return {made.get(), [this, made](CollectionCore* /*same*/) { discard(made); }};
  }

  void discard(const std::shared_ptr<CollectionCore>& collection) {
    try {
      collection->drop();
    } catch (const Error& failure) {
      spdlog::error("a join's temporary data stays until the next start: {}", failure.what());
    }
    const std::scoped_lock lock(listing);
    scratch.erase(collection);
  }

  DataFolder folder;
  SharedResources shared;
  Backups backups{folder, shared.disk};
  std::mutex defining;                // held through a create or a drop
  mutable std::shared_mutex listing;  // held only to read or change the map
  std::map<std::string, std::shared_ptr<Collection>> collections;
  std::set<std::shared_ptr<CollectionCore>> scratch;
  std::optional<Background> background;
};

Database::Database(const DatabaseOptions& options) : parts_(std::make_unique<Parts>(options)) {
  parts_->load();
  parts_->background.emplace(parts_->shared, [this] { return parts_->cores(); }, options.rebalancing);
}

Database::~Database() {
  parts_->background.reset();
  try {
    for (const auto& collection : list()) {
      collection->core().flusher.flush();
      save_heat(*collection->core().state.current(), parts_->shared.disk);
    }
  } catch (const std::exception& failure) {
    spdlog::error("the last flush failed, so the next start replays the journal: {}", failure.what());
  }
}

bool Database::create(const std::string& name, const index::Settings& settings) {
  check_name(name);
  const std::scoped_lock defining(parts_->defining);
  if (const auto existing = parts_->find(name)) {
    change_settings(existing->core().state, settings);
    return false;
  }
  if (parts_->collections.size() >= kMaxCollections) {
    throw Error(
        ErrorCode::conflict,
        fmt::format("there are {} collections, which is the limit; delete one first", kMaxCollections));
  }

  const auto core = parts_->make(name, settings, {index::Use::stored, kFirstPlanValues, {}});
  core->state.apply(SaveDefinition{}, Sync::yes);
  parts_->add(core);
  return true;
}

std::shared_ptr<Collection> Database::find(const std::string& name) const {
  if (auto collection = parts_->find(name)) return collection;
  check_name(name);
  throw Error(ErrorCode::not_found,
              fmt::format("there is no collection named {}; {}", name, remedy(Remedy::create_collection)));
}

void Database::drop(const std::string& name) {
  const std::scoped_lock defining(parts_->defining);
  const auto collection = find(name);
  collection->core().drop();
  const std::scoped_lock listing(parts_->listing);
  parts_->collections.erase(name);
}

std::vector<std::shared_ptr<Collection>> Database::list() const {
  const std::shared_lock lock(parts_->listing);
  std::vector<std::shared_ptr<Collection>> all;
  all.reserve(parts_->collections.size());
  for (const auto& [name, collection] : parts_->collections) all.push_back(collection);
  return all;
}

std::unique_ptr<index::OneShot> Database::one_shot(const index::Settings& settings,
                                                   const formats::RowSet& rows, QueryContext context) {
  return bounded_join(parts_->shared.budget, std::bind_front(&Parts::make_scratch, parts_.get()), settings,
                      rows, std::move(context));
}

Statistics Database::statistics() const {
  const Budget& budget = parts_->shared.budget;
  const DiskUse disk = parts_->shared.disk.use();
  return {.memory = {budget.total, budget.replicas, budget.deltas, budget.range_tables, disk.block_cache,
                     disk.write_buffers, budget.work.leased},
          .memory_probes = budget.probes.memory,
          .disk_probes = budget.probes.disk,
          .replicas_made = budget.replicas_made,
          .replicas_dropped = budget.replicas_dropped,
          .disk_bytes = disk.tables,
          .write_stalls = disk.write_stalls};
}

void Database::check_writable() const { parts_->shared.disk.check_writable(); }

Backups& Database::backups() { return parts_->backups; }

MemoryPool& Database::working_memory() { return parts_->shared.budget.work; }

std::filesystem::path Database::scratch_folder() const { return parts_->folder.scratch(); }

}  // namespace nearjoin::storage
