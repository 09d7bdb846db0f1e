#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <memory>
#include <string>

#include "formats/bytes/read_at.h"

// LIBARCHIVE(read_new) stands for archive_read_new, with its declared type. The library is loaded on first
// use, since linking it and the seven that it needs would slow the start of every command.
#define LIBARCHIVE(name)                                                                \
  ([] {                                                                                 \
    static const auto function =                                                        \
        reinterpret_cast<decltype(&archive_##name)>(from_libarchive("archive_" #name)); \
    return function;                                                                    \
  }())

namespace nearjoin::formats {

void* from_libarchive(const char* name);

// Throws bad_value, for data of a kind such as "zip".
[[noreturn]] void refuse_damaged(std::string_view kind, std::string_view cause);

// One of libarchive's readers, which takes its bytes from us. Give it its formats before it is opened.
class LibarchiveReader {
 public:
  LibarchiveReader(const ReadAt& bytes, std::uint64_t size, std::string_view kind);

  archive* handle() const { return handle_.get(); }
  void open();
  // Gives null after the last entry.
  archive_entry* next();
  void copy_entry(const ByteSink& sink);

 private:
  void check(bool is_good) const;

  const ReadAt& bytes_;
  std::uint64_t size_;
  std::string_view kind_;
  std::uint64_t offset_ = 0;
  std::string in_;
  std::string out_;
  std::exception_ptr failure_;  // of a callback, which must not throw
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

// One of its writers, which hands its bytes to a sink. The output is whole only after finish().
class LibarchiveWriter {
 public:
  // Takes one of its ARCHIVE_FORMAT codes, and one of its ARCHIVE_FILTER codes.
  LibarchiveWriter(int format, int filter, ByteSink sink);
  LibarchiveWriter(const LibarchiveWriter&) = delete;
  LibarchiveWriter& operator=(const LibarchiveWriter&) = delete;
  ~LibarchiveWriter() { sink_ = nullptr; }

  void begin_entry(const std::string& name, std::uint64_t size);
  void write(std::string_view bytes);
  void finish();

 private:
  void check(bool is_good) const;

  ByteSink sink_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

}  // namespace nearjoin::formats
