#include "storage/kv/reserve_files.h"

#include <map>

namespace nearjoin::storage {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using Writer = Reserve::Writer;

// One file system serves all the databases of a process, as RocksDB's threads do.
std::mutex listing;
std::map<std::filesystem::path, std::weak_ptr<Reserve>> reserves;

thread_local Writer table_writer = Writer::flush;

// Returns null for a file outside any open database, such as a backup's.
std::shared_ptr<Reserve> reserve_for(const std::filesystem::path& file) {
  const std::scoped_lock lock(listing);
  const auto found = reserves.find(file.parent_path());
  return found == reserves.end() ? nullptr : found->second.lock();
}

// RocksDB does not count an exceeded quota as a lack of space.
template <typename Operation>
IOStatus with_room(Reserve* reserve, Writer writer, std::size_t bytes, Operation operation) {
  while (true) {
    errno = 0;
    IOStatus status = operation();
    if (!status.ok() && errno == EDQUOT) status = IOStatus::NoSpace(status.ToString());
    if (!status.IsNoSpace() || reserve == nullptr || !reserve->draw(writer, bytes)) return status;
  }
}

class File final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<FSWritableFile> file, std::shared_ptr<Reserve> reserve, Writer writer)
      : FSWritableFileOwnerWrapper(std::move(file)), reserve_(std::move(reserve)), writer_(writer) {}

  // An attempt that fails may have written a part, so each one says where it starts.
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
    const std::uint64_t end = target()->GetFileSize(options, debug);
    return with_room(reserve_.get(), writer_, data.size(),
                     [&] { return target()->PositionedAppend(data, end, options, debug); });
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*info*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }

 private:
  std::shared_ptr<Reserve> reserve_;
  Writer writer_;
};

class Files final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "nearjoin.reserve"; }

  IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    const std::shared_ptr<Reserve> reserve = reserve_for(name);
    const Writer writer = name.ends_with(".sst") ? table_writer : Writer::log;
    IOStatus status = with_room(reserve.get(), writer, 0,
                                [&] { return target()->NewWritableFile(name, options, file, debug); });
    if (status.ok() && reserve) *file = std::make_unique<File>(std::move(*file), reserve, writer);
    return status;
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return with_room(reserve_for(to).get(), Writer::log, 0,
                     [&] { return target()->RenameFile(from, to, options, debug); });
  }

  IOStatus DeleteFile(const std::string& name, const IOOptions& options, IODebugContext* debug) override {
    IOStatus status = target()->DeleteFile(name, options, debug);
    if (const std::shared_ptr<Reserve> reserve = reserve_for(name)) reserve->refill();
    return status;
  }
};

}  // namespace

std::shared_ptr<Reserve> open_reserve(const std::filesystem::path& rocksdb) {
  auto reserve = std::make_shared<Reserve>(rocksdb);
  const std::scoped_lock lock(listing);
  std::erase_if(reserves, [](const auto& entry) { return entry.second.expired(); });
  reserves[rocksdb] = reserve;
  return reserve;
}

void announce_table(Writer writer) { table_writer = writer; }

std::shared_ptr<rocksdb::FileSystem> drawing_on_reserves(const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<Files>(base);
}

}  // namespace nearjoin::storage
