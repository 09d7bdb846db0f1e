#include <rocksdb/db.h>

#include <set>

#include "storage/disk/disk.h"
#include "storage/disk/rocks.h"

namespace nearjoin::storage {
namespace {

// From this many positions on, an iterator beats single reads.
constexpr std::size_t kWorthAnIterator = 24;

rocksdb::ReadOptions read_options(const rocksdb::Snapshot* snapshot, index::CachePolicy cache) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  options.fill_cache = cache == index::CachePolicy::lookup;
  return options;
}

// An iterator over one space.
class Cursor {
 public:
  Cursor(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family, rocksdb::ReadOptions options, Key end)
      : end_(end), bound_(end_.bytes()) {
    options.iterate_upper_bound = &bound_;
    iterator_.reset(db.NewIterator(options, family));
  }

  rocksdb::Iterator* operator->() { return iterator_.get(); }
  bool valid() {
    if (!iterator_->Valid()) check(iterator_->status());
    return iterator_->Valid();
  }
  std::uint64_t position() { return Key::position_in(iterator_->key().data()); }

 private:
  Key end_;
  rocksdb::Slice bound_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

}  // namespace

DiskView::DiskView(const Disk& disk) : disk_(disk), snapshot_(disk.db_->GetSnapshot()) {}
DiskView::~DiskView() { disk_.db_->ReleaseSnapshot(snapshot_); }

std::optional<std::string> DiskView::get(Space space, std::uint64_t position,
                                         index::CachePolicy cache) const {
  std::optional<std::string> found;
  get_many(space, {&position, 1}, cache, [&](std::size_t, std::string_view value) { found = value; });
  return found;
}

void DiskView::get_many(Space space, std::span<const std::uint64_t> positions, index::CachePolicy cache,
                        const std::function<void(std::size_t, std::string_view)>& visit) const {
  rocksdb::ColumnFamilyHandle* family = disk_.handle(family_of(space));
  const rocksdb::ReadOptions options = read_options(snapshot_, cache);
  if (positions.size() < kWorthAnIterator) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      rocksdb::PinnableSlice value;
      const rocksdb::Status status =
          disk_.db_->Get(options, family, Key(space, positions[i]).bytes(), &value);
      if (status.IsNotFound()) continue;
      check(status);
      visit(i, value.ToStringView());
    }
    return;
  }

  // A step costs far less than a seek, but merges a page that may not be wanted. So it steps only across a
  // few times the smallest gap between wanted positions.
  constexpr std::uint64_t kMostSteps = 4;
  std::uint64_t closest = ~std::uint64_t{0};
  for (std::size_t i = 1; i < positions.size(); ++i)
    closest = std::min(closest, positions[i] - positions[i - 1]);
  Cursor cursor(*disk_.db_, family, options, Key(space + 1, 0));
  cursor->Seek(Key(space, positions[0]).bytes());
  for (std::size_t i = 0; i < positions.size() && cursor.valid(); ++i) {
    const bool is_near =
        cursor.position() < positions[i] && (positions[i] - cursor.position()) / kMostSteps <= closest;
    for (unsigned step = 0;
         is_near && step < kMostSteps && cursor.valid() && cursor.position() < positions[i]; ++step) {
      cursor->Next();
    }
    if (cursor.valid() && cursor.position() < positions[i]) cursor->Seek(Key(space, positions[i]).bytes());
    if (cursor.valid() && cursor.position() == positions[i]) visit(i, cursor->value().ToStringView());
  }
}

void DiskView::scan(Space space, std::uint64_t from,
                    const std::function<bool(std::uint64_t, std::string_view)>& visit) const {
  Cursor cursor(*disk_.db_, disk_.handle(family_of(space)), read_options(snapshot_, index::CachePolicy::bulk),
                Key(space + 1, 0));
  cursor->Seek(Key(space, from).bytes());
  while (cursor.valid() && visit(cursor.position(), cursor->value().ToStringView())) cursor->Next();
}

void DiskView::read_pages(std::uint64_t table_id, std::span<const std::uint64_t> pages,
                          index::CachePolicy cache, const Visitor& visit) const {
  get_many(table_id, pages, cache,
           [&](std::size_t i, std::string_view page) { visit(i, index::decode_run(page)); });
}

std::vector<Owner> DiskView::owners() const {
  std::set<Owner> owners;
  for (rocksdb::ColumnFamilyHandle* family : disk_.handles_) {
    Cursor cursor(*disk_.db_, family, read_options(snapshot_, index::CachePolicy::bulk), Key(~Space{0}, 0));
    for (cursor->SeekToFirst(); cursor.valid();) {
      const Owner owner = owner_of(Key::space_in(cursor->key().data()));
      owners.insert(owner);
      cursor->Seek(Key(space_of(owner + 1, Family{}), 0).bytes());
    }
  }
  return {owners.begin(), owners.end()};
}

}  // namespace nearjoin::storage
