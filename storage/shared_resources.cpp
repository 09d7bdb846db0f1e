#include "storage/shared_resources.h"

namespace nearjoin::storage {

void SharedResources::note_erased(Owner owner) {
  const std::scoped_lock lock(mutex_);
  erased_.emplace(disk.moment(), owner);
}

std::vector<Owner> SharedResources::take_erased() {
  const std::scoped_lock lock(mutex_);
  std::vector<Owner> unseen;
  const auto end = erased_.upper_bound(disk.oldest_moment_in_view());
  for (auto erased = erased_.begin(); erased != end; erased = erased_.erase(erased))
    unseen.push_back(erased->second);
  return unseen;
}

void SharedResources::erase(Owner owner) {
  Batch batch(disk);
  batch.erase_owner(owner);
  disk.write(batch, Sync::no);
  note_erased(owner);
}

}  // namespace nearjoin::storage
