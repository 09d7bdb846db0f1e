#include "storage/lifecycle/checkpoint.h"

#include <spdlog/spdlog.h>

#include "base/hashing.h"
#include "index/metrics/registry.h"
#include "index/schemes/planner.h"
#include "storage/state/catalog.h"
#include "storage/state/stored_json.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kFrameBytes = 256 << 10;
constexpr std::size_t kHeadBytes = 16;  // the frame's length and its checksum

// In a frame, a table's id has a place among these where its keyspace was.
std::array<KeyspaceId, 3> keyspaces_of(const Definition& definition) {
  return {definition.keyspace, definition.index_keyspace, definition.next_index_keyspace};
}

std::array<TableId, 5> tables_of_all_nodes(KeyspaceId id) {
  return {counters_table(id), removals_table(id), schedule_table(id), receipts_table(id, 0),
          receipts_table(id, 1)};
}

}  // namespace

void write_checkpoint(KeyspaceId keyspace, const DiskView& disk, Checkpoint kind,
                      const std::function<void(std::string_view)>& sink) {
  const Definition definition = load_definition(keyspace, disk);
  std::string frame;
  const auto send = [&] {
    stop_if_cancelled();
    std::array<unsigned char, kHeadBytes> head{};
    boost::endian::store_big_u64(head.data(), frame.size());
    boost::endian::store_big_u64(head.data() + 8, hash_bytes(frame));
    sink({reinterpret_cast<const char*>(head.data()), head.size()});
    sink(frame);
    frame.clear();
  };
  put_number(frame, definition.uid);
  put_number(frame, definition.planned_for);
  put_bytes(frame, index::settings_to_json(definition.settings).dump());
  put_bytes(frame, index::plan_to_json(definition.settings, definition.plan).dump());
  if (definition.next_index_keyspace != kNoKeyspace)
    put_bytes(frame, index::plan_to_json(definition.settings, definition.next_plan).dump());
  send();
  const auto keyspaces = keyspaces_of(definition);
  const auto add = [&](TableId table, std::uint64_t position, std::string_view value) {
    if (table == heat_table(keyspace)) return true;
    put_number(
        frame,
        moved_to(KeyspaceId(std::ranges::find(keyspaces, keyspace_of(table)) - keyspaces.begin()), table));
    put_number(frame, position);
    put_bytes(frame, value);
    if (frame.size() >= kFrameBytes) send();
    return true;
  };
  if (kind == Checkpoint::whole) {
    for (const KeyspaceId each : keyspaces) {
      if (each != kNoKeyspace) disk.scan_keyspace(each, add);
    }
  } else {
    for (const TableId table : tables_of_all_nodes(keyspace))
      disk.scan(table, 0, std::bind_front(add, table));
    add(counters_table(keyspace), kHoldingsRow, Holdings{.whole = {}, .kept = {}}.encode());
  }
  if (!frame.empty()) send();
  send();
}

CheckpointReader::CheckpointReader(SharedResources& shared)
    : shared_(shared),
      definition_{.keyspace = shared.new_keyspace(), .index_keyspace = shared.new_keyspace()} {}

CheckpointReader::~CheckpointReader() {
  if (is_kept_ || frames_ == 0) return;
  try {
    for (const KeyspaceId keyspace : keyspaces_of(definition_)) {
      if (keyspace != kNoKeyspace) shared_.disk.erase(keyspace);
    }
  } catch (const std::exception& failure) {
    spdlog::warn("an unfinished checkpoint stays until the next start: {}", failure.what());
  }
}

void CheckpointReader::read(std::string_view bytes) {
  unread_ += bytes;
  while (unread_.size() >= kHeadBytes) {
    const auto* head = reinterpret_cast<const unsigned char*>(unread_.data());
    const std::uint64_t size = boost::endian::load_big_u64(head);
    if (unread_.size() - kHeadBytes < size) return;
    const std::string_view frame = std::string_view(unread_).substr(kHeadBytes, size);
    if (has_ended_ || hash_bytes(frame) != boost::endian::load_big_u64(head + 8))
      throw Error(ErrorCode::unavailable, "a checkpoint was damaged on its way");
    read_frame(frame);
    unread_.erase(0, kHeadBytes + size);
  }
}

void CheckpointReader::read_frame(std::string_view frame) {
  Decoder in(frame);
  has_ended_ = frame.empty();
  if (frames_++ == 0) {
    definition_.uid = in.number();
    definition_.planned_for = in.number();
    definition_.settings = index::settings_from_json(stored_json(in.bytes()));
    definition_.plan = index::plan_from_json(definition_.settings, stored_json(in.bytes()));
    if (in.done()) return;
    definition_.next_plan = index::plan_from_json(definition_.settings, stored_json(in.bytes()));
    definition_.next_index_keyspace = shared_.new_keyspace();
    return;
  }
  Batch batch(shared_.disk);
  while (!in.done()) {
    const TableId table(in.number());
    const std::uint64_t position = in.number();
    batch.put(moved_to(keyspaces_of(definition_).at(keyspace_of(table)), table), position, in.bytes());
  }
  shared_.disk.write(batch, Sync::no);
}

const Definition& CheckpointReader::finish() const {
  if (!has_ended_) throw Error(ErrorCode::unavailable, "a checkpoint was cut short");
  return definition_;
}

}  // namespace nearjoin::storage
