#include "storage/kv/manifest_mark.h"

#include <rocksdb/db.h>

#include <fstream>
#include <mutex>

namespace nearjoin::storage {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "LISTED";

std::mutex writing;

// The size's complement makes a torn or damaged mark say nothing. The old mark stays if the disk is full.
void write_mark(const fs::path& rocksdb, const std::string& manifest, std::uint64_t size) {
  const fs::path next = rocksdb / "LISTED-next";
  std::error_code ignored;
  if (std::ofstream(next) << manifest << ' ' << size << ' ' << ~size << '\n' << std::flush)
    fs::rename(next, rocksdb / kName, ignored);
}

}  // namespace

std::optional<ManifestMark::Synced> ManifestMark::read(const fs::path& rocksdb) {
  std::string manifest;
  std::uint64_t size = 0;
  std::uint64_t complement = 0;
  std::ifstream(rocksdb / kName) >> manifest >> size >> complement;
  if (size != ~complement || !fs::exists(rocksdb / manifest)) return std::nullopt;
  return Synced{rocksdb / manifest, size};
}

void ManifestMark::write(rocksdb::DB& db) {
  const std::scoped_lock lock(writing);
  std::vector<std::string> files;
  std::uint64_t size = 0;
  if (!db.GetLiveFiles(files, &size, /*flush_memtable=*/false).ok()) return;
  for (const std::string& file : files) {
    if (file.starts_with("/MANIFEST-")) write_mark(db.GetName(), file.substr(1), size);
  }
}

void ManifestMark::write_for_copy(const fs::path& rocksdb) {
  const std::scoped_lock lock(writing);
  std::string manifest;
  std::ifstream(rocksdb / "CURRENT") >> manifest;
  write_mark(rocksdb, manifest, fs::file_size(rocksdb / manifest));
}

void ManifestMark::wait() { const std::scoped_lock lock(writing); }

}  // namespace nearjoin::storage
