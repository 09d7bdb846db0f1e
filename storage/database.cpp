#include "storage/database.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "index/metrics/registry.h"
#include "index/schemes/planner.h"
#include "storage/backups.h"
#include "storage/collections.h"
#include "storage/kv/folder.h"
#include "storage/lifecycle/copy.h"
#include "storage/lifecycle/migration.h"
#include "storage/local_copy.h"
#include "storage/local_slices.h"
#include "storage/spread/whole_backup.h"
#include "storage/state/catalog.h"
#include "storage/write/draft.h"
#include "storage/write/ticket.h"

namespace nearjoin::storage {
namespace {

// Stopping must not take long, and the journal has whatever is not flushed.
constexpr std::chrono::milliseconds kTimeForTheLastFlush{400};

void check_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 64 || !std::all_of(name.begin(), name.end(), is_allowed)) {
    refuse("a collection's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -");
  }
}

[[noreturn]] void throw_not_found(const std::string& name) {
  check_name(name);
  throw Error(ErrorCode::not_found,
              fmt::format("there is no collection named {}; {}", name, remedy(Remedy::create_collection)));
}

void commit_settings(CollectionState& state, const index::Settings& settings, Ticket& ticket) {
  state.as_sole_writer([&] {
    const auto version = state.current();
    Commit commit = CommitDraft(*version).finish();
    commit.settings = settings;
    commit.time = state.shared().now();
    Receipt receipt;
    ticket.stamp(receipt, *version, commit);
    state.commit(commit, Sync::yes);
  });
}

// The planning thread notices a new algorithm, and builds its index.
void change_settings(CollectionState& state, const index::Settings& settings, Ticket& ticket) {
  ticket.resume(*state.current());
  if (ticket.receipt.commits > 0) return;
  const auto definition = state.current()->definition;
  if (definition->settings == settings) return;
  index::Settings allowed = definition->settings;
  allowed.algorithm = settings.algorithm;
  allowed.ttl = settings.ttl;
  if (allowed != settings) {
    throw Error(
        ErrorCode::conflict,
        fmt::format(
            "the collection {} exists with the settings {}, of which only algorithm and ttl may change; "
            "delete it first, or choose another name",
            definition->name, verbatim(index::settings_to_json(definition->settings).dump())));
  }
  if (settings.algorithm != definition->settings.algorithm) {
    index::refuse_if_hopeless(
        settings,
        {index::Use::stored, std::max(state.current()->counters.distinct_values, kFirstPlanValues), {}});
  }
  if (state.shared().log != nullptr) return commit_settings(state, settings, ticket);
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

  void load(const DatabaseOptions& options) {
    if (options.log == nullptr) folder.require_no_membership();
    if (folder.is_rewound() && has_partial_collections(DiskView(shared.disk)))
      throw Error(ErrorCode::conflict, "--leave-cluster was cut short on this folder; run it again");
    erase_unnamed_keyspaces();
    if (folder.membership() && !find_outdated(DiskView(shared.disk)).empty()) {
      throw Error(
          ErrorCode::conflict,
          "this nearjoind has other text rules or another ICU than the one that wrote this node's folder, "
          "and the nodes of a cluster must agree on them; docs/cluster.md tells how to upgrade");
    }
    shared.clock = stopped_clock;
    migrate_text(shared);
    shared.log = options.log;
    shared.holders = options.holders;
    shared.clock = options.clock;
    if (folder.is_rewound()) expire_cursors();
    shared.make_room = [this] { collections.make_room(); };
    collections.load();
  }

  // Keyspaces that no collection names were left by work that a crash cut short.
  void erase_unnamed_keyspaces() {
    std::vector<KeyspaceId> named{kNoKeyspace};
    for_each_listing(DiskView(shared.disk), [&](const Listing& each) {
      std::ranges::copy(each.keyspaces(), std::back_inserter(named));
    });
    std::ranges::sort(named);
    shared.note_in_use(named.back());
    Batch batch(shared.disk);
    for (const KeyspaceId keyspace : DiskView(shared.disk).keyspaces()) {
      if (std::ranges::binary_search(named, keyspace)) continue;
      batch.erase_keyspace(keyspace);
      shared.note_in_use(keyspace);
    }
    shared.disk.write(batch, Sync::no);
  }

  void expire_cursors() {
    change_uids(shared.disk, random_uid);
    folder.set_rewound(false);
  }

  // One collection's failure must not hide the others from a list. The background logs it.
  void delete_overdue(const std::string& name) {
    try {
      if (const auto collection = collections.find(name)) collection->core().writes.version_to_read();
    } catch (const Error& failure) {
      spdlog::debug("the collection {} still counts records that are due: {}", name, failure.what());
    }
  }

  void complete_backup(const std::filesystem::path& rocksdb) {
    if (shared.log == nullptr) return;
    make_backup_whole(rocksdb, [this](const std::string& name) {
      const auto collection = collections.find(name);
      return collection ? collection->core().state.current() : nullptr;
    });
  }

  bool was_done(const std::string& name, const Ticket& ticket) const {
    return ticket.key && shared.log->was_done(name, *ticket.key);
  }

  DataFolder folder;
  SharedResources shared;
  Backups backups{folder, shared.disk, std::bind_front(&Parts::complete_backup, this)};
  std::mutex defining;  // held through a create or a drop
  Collections collections{shared};
  LocalCopy local_copy{folder, shared, collections};
  LocalSlices local_slices{shared, collections};
  std::optional<Background> background;
};

Database::Database(const DatabaseOptions& options) : parts_(std::make_unique<Parts>(options)) {
  parts_->load(options);
  parts_->background.emplace(
      parts_->shared, [this](Which which) { return parts_->collections.cores(which); },
      [this] { parts_->collections.tend(); }, options.rebalancing);
}

Database::~Database() {
  parts_->background.reset();
  try {
    parts_->collections.save(kTimeForTheLastFlush);
  } catch (const std::exception& failure) {
    spdlog::error("the last flush failed, so the next start replays the journal: {}", failure.what());
  }
}

bool Database::create(const std::string& name, const index::Settings& settings, Ticket* ticket) {
  check_name(name);
  Ticket keyless(std::nullopt);
  if (ticket == nullptr) ticket = &keyless;
  if (parts_->was_done(name, *ticket)) return true;
  const std::scoped_lock defining(parts_->defining);
  if (const auto existing = parts_->collections.find(name)) {
    change_settings(existing->core().state, settings, *ticket);
    return false;
  }
  if (parts_->collections.count() >= kMaxCollections) {
    throw Error(
        ErrorCode::conflict,
        fmt::format("there are {} collections, which is the limit; delete one first", kMaxCollections));
  }
  index::refuse_if_hopeless(settings, {index::Use::stored, kFirstPlanValues, {}});
  const index::Plan plan = index::choose_plan(settings, {index::Use::stored, kFirstPlanValues, {}});
  if (ChangeLog* log = parts_->shared.log) {
    check_writable();
    const nlohmann::json entry{{"settings", index::settings_to_json(settings)},
                               {"plan", index::plan_to_json(settings, plan)}};
    log->create(name, random_uid(), entry.dump(), ticket->key);
  } else {
    parts_->collections.add(name, random_uid(), settings, plan);
  }
  return true;
}

std::shared_ptr<Collection> Database::find(const std::string& name) const {
  if (auto collection = parts_->collections.find(name)) return collection;
  throw_not_found(name);
}

void Database::check_exists(const std::string& name) const {
  if (parts_->collections.keyspace_of(name) == kNoKeyspace) throw_not_found(name);
}

std::shared_ptr<const FeedEnd> Database::feed_end(const std::string& name) const {
  return find(name)->core().state.feed_end();
}

void Database::drop(const std::string& name, Ticket* ticket) {
  if (ChangeLog* log = parts_->shared.log) {
    check_name(name);
    if (ticket != nullptr && parts_->was_done(name, *ticket)) return;
    check_exists(name);
    return log->drop(name, ticket != nullptr ? ticket->key : std::nullopt);
  }
  const std::scoped_lock defining(parts_->defining);
  check_exists(name);
  parts_->collections.drop(name);
}

void Database::list(const std::function<void(const CollectionSummary&)>& visit) const {
  parts_->collections.for_each([&](const std::string& name, KeyspaceId keyspace) {
    std::optional<DiskView> disk(std::in_place, parts_->shared.disk);
    Counters counters = load_counters(keyspace, *disk);
    if (counters.has_overdue(parts_->shared.now())) {
      disk.reset();
      parts_->delete_overdue(name);
      counters = load_counters(keyspace, disk.emplace(parts_->shared.disk));
    }
    if (!disk->get(kCollectionsTable, keyspace)) return;
    visit({name, counters.records, counters.groups, counters.links,
           [&] { return load_settings(keyspace, *disk); }, counters.unusual_columns});
  });
}

Statistics Database::statistics() const {
  const Budget& budget = parts_->shared.budget;
  const DiskUse disk = parts_->shared.disk.use();
  return {.memory = {budget.total, budget.replicas, budget.deltas, budget.range_tables + budget.names,
                     disk.block_cache, disk.write_buffers, budget.work.leased + budget.lent},
          .memory_probes = budget.probes.memory,
          .disk_probes = budget.probes.disk,
          .replicas_made = budget.replicas_made,
          .replicas_dropped = budget.replicas_dropped,
          .disk_bytes = disk.tables,
          .write_stalls = disk.write_stalls};
}

void Database::check_writable() const { parts_->shared.disk.check_writable(); }

Backups& Database::backups() { return parts_->backups; }

LocalCopy& Database::local_copy() { return parts_->local_copy; }

LocalSlices& Database::local_slices() { return parts_->local_slices; }

MemoryPool& Database::working_memory() { return parts_->shared.budget.work; }

std::filesystem::path Database::scratch_folder() const { return parts_->folder.scratch(); }

}  // namespace nearjoin::storage
