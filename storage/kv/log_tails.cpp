#include "storage/kv/log_tails.h"

#include <rocksdb/file_system.h>

#include <array>
#include <bit>
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <fstream>

namespace nearjoin::storage {
namespace {

namespace fs = std::filesystem;
using rocksdb::IODebugContext;
using rocksdb::IOStatus;

// A file is blocks of fragments. A fragment has four bytes of checksum, two of length and one of type, and
// then a whole record or a part of one.
constexpr std::size_t kBlockBytes = 32 << 10;
constexpr std::size_t kHeaderBytes = 7;
constexpr unsigned char kWhole = 1;
constexpr unsigned char kLast = 4;

// A CRC-32C, masked as RocksDB stores it.
std::uint32_t checksum_of(const unsigned char* bytes, std::size_t count) {
  return std::rotr(boost::crc<32, 0x1edc6f41, ~0U, ~0U, true, true>(bytes, count), 15) + 0xa282ead8;
}

class Head final : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  Head(std::unique_ptr<FSSequentialFile> file, std::uint64_t bytes)
      : FSSequentialFileOwnerWrapper(std::move(file)), left_(bytes) {}

  IOStatus Read(std::size_t count, const rocksdb::IOOptions& options, rocksdb::Slice* read, char* buffer,
                IODebugContext* debug) override {
    IOStatus status = target()->Read(std::min<std::uint64_t>(count, left_), options, read, buffer, debug);
    left_ -= read->size();
    return status;
  }

 private:
  std::uint64_t left_;
};

class Files final : public rocksdb::FileSystemWrapper {
 public:
  Files(const rocksdb::Env& base, FileLengths lengths)
      : FileSystemWrapper(base.GetFileSystem()), lengths_(std::move(lengths)) {}
  const char* Name() const override { return "nearjoin.tails"; }

  IOStatus NewSequentialFile(const std::string& name, const rocksdb::FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             IODebugContext* debug) override {
    IOStatus status = target()->NewSequentialFile(name, options, file, debug);
    if (status.ok() && lengths_.contains(name))
      *file = std::make_unique<Head>(std::move(*file), lengths_.at(name));
    return status;
  }

 private:
  FileLengths lengths_;
};

}  // namespace

std::uint64_t intact_bytes(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::array<unsigned char, kBlockBytes> block{};
  std::uint64_t intact = 0;
  for (std::uint64_t start = 0; in; start += kBlockBytes) {
    const std::size_t size = in.read(reinterpret_cast<char*>(block.data()), kBlockBytes).gcount();
    for (std::size_t at = 0; at + kHeaderBytes <= size;) {
      const unsigned char* const header = &block[at];
      const unsigned char* const type = header + kHeaderBytes - 1;
      const std::size_t length = boost::endian::load_little_u16(header + 4);
      at += kHeaderBytes + length;
      if (at > size || checksum_of(type, 1 + length) != boost::endian::load_little_u32(header)) return intact;
      if (*type == kWhole || *type == kLast) intact = start + at;
    }
  }
  return intact;
}

FileLengths intact_logs(const fs::path& rocksdb) {
  std::map<std::uint64_t, fs::path> logs;  // oldest first
  for (const fs::path& file : fs::directory_iterator(rocksdb)) {
    if (file.extension() == ".log") logs.emplace(std::strtoull(file.stem().c_str(), nullptr, 10), file);
  }
  FileLengths lengths;
  bool follows_damage = false;
  for (const auto& [number, log] : logs) {
    lengths[log] = follows_damage ? 0 : intact_bytes(log);
    follows_damage |= lengths[log] < fs::file_size(log);
  }
  return lengths;
}

std::unique_ptr<rocksdb::Env> hiding_tails(const rocksdb::Env& base, FileLengths lengths) {
  return rocksdb::NewCompositeEnv(std::make_shared<Files>(base, std::move(lengths)));
}

}  // namespace nearjoin::storage
