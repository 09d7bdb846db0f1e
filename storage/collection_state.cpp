#include "storage/collection_state.h"

namespace nearjoin::storage {

CollectionState::CollectionState(SharedResources& database, Version version) : shared(database) {
  version.disk = std::make_shared<DiskView>(shared.disk);
  current_ = std::make_shared<Version>(std::move(version));
}

CollectionState::~CollectionState() { remove_unflushed(unflushed_); }

std::shared_ptr<const Version> CollectionState::current() const {
  const std::scoped_lock lock(publishing_);
  return current_;
}

void CollectionState::update(Sync sync, const Change& change) {
  std::shared_ptr<const Version> replaced;  // freed after the locks are
  const std::scoped_lock lock(updating_);
  throw_if_dropped();
  auto next = std::make_shared<Version>(*current_);
  Batch batch(shared.disk);
  change(*next, batch);
  shared.disk.write(batch, sync);
  uncompacted += batch.bytes();
  next->disk = std::make_shared<DiskView>(shared.disk);

  const std::scoped_lock swapping(publishing_);
  replaced = std::exchange(current_, std::move(next));
  if (replaced->counters.next_seq != current_->counters.next_seq) published_.notify_all();
}

void CollectionState::drop() {
  const std::scoped_lock lock(updating_);
  Batch batch(shared.disk);
  batch.erase(kCollectionsSpace, current_->owner());
  std::vector<Owner> owners{current_->owner(), current_->definition->index_owner};
  if (current_->next_index) owners.push_back(owner_of(current_->next_index->tables.front().id()));
  if (current_->partitions) owners.push_back(current_->definition->graph_owner);
  for (const Owner owner : owners) batch.erase_owner(owner);
  shared.disk.write(batch, durability);
  for (const Owner owner : owners) shared.note_erased(owner);

  const std::scoped_lock swapping(publishing_);
  dropped_ = true;
  published_.notify_all();
}

void CollectionState::throw_if_dropped() const {
  if (dropped_)
    throw Error(ErrorCode::not_found, "the collection " + current()->definition->name + " was deleted");
}

bool CollectionState::wait_for_seq(Seq seq, std::chrono::milliseconds timeout) const {
  std::unique_lock lock(publishing_);
  return published_.wait_for(lock, timeout, [&] { return dropped_ || current_->counters.next_seq > seq; });
}

void CollectionState::add_unflushed(std::uint64_t bytes) {
  shared.budget.deltas += bytes;
  unflushed_ += bytes;
}

void CollectionState::remove_unflushed(std::uint64_t bytes) {
  unflushed_ -= bytes;
  shared.budget.deltas -= bytes;
}

}  // namespace nearjoin::storage
