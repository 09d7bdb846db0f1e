#include "storage/kv/empty_tables.h"

namespace nearjoin::storage {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

// One thread builds and writes a table, and one table at a time.
thread_local bool table_is_empty = false;

class Watcher final : public rocksdb::TablePropertiesCollector {
 public:
  const char* Name() const override { return "nearjoin.empty"; }

  // Deletions and deleted ranges come here too.
  rocksdb::Status AddUserKey(const Slice& /*key*/, const Slice& /*value*/, rocksdb::EntryType /*type*/,
                             rocksdb::SequenceNumber /*sequence*/, std::uint64_t /*file_size*/) override {
    has_entries_ = true;
    return {};
  }
  rocksdb::Status Finish(rocksdb::UserCollectedProperties* /*properties*/) override {
    table_is_empty = !has_entries_;
    return {};
  }
  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }

 private:
  bool has_entries_ = false;
};

class Watchers final : public rocksdb::TablePropertiesCollectorFactory {
 public:
  const char* Name() const override { return "nearjoin.empty"; }
  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context /*context*/) override {
    return new Watcher;
  }
};

class TableFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  explicit TableFile(std::unique_ptr<FSWritableFile> file) : FSWritableFileOwnerWrapper(std::move(file)) {
    table_is_empty = false;
  }

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    return forgive(target()->Append(data, options, debug));
  }
  IOStatus Flush(const IOOptions& options, IODebugContext* debug) override {
    return forgive(target()->Flush(options, debug));
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return forgive(target()->Sync(options, debug));
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return forgive(target()->Close(options, debug));
  }

 private:
  static IOStatus forgive(const IOStatus& status) { return table_is_empty ? IOStatus::OK() : status; }
};

class Files final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "nearjoin.empty"; }

  IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    IOStatus status = target()->NewWritableFile(name, options, file, debug);
    if (status.ok() && name.ends_with(".sst")) *file = std::make_unique<TableFile>(std::move(*file));
    return status;
  }
};

}  // namespace

std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> watch_for_empty_tables() {
  return std::make_shared<Watchers>();
}

std::shared_ptr<rocksdb::FileSystem> forgiving_empty_tables(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<Files>(base);
}

}  // namespace nearjoin::storage
