#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "formats/bytes/compression.h"

namespace nearjoin::formats {

class LibarchiveWriter;

enum class Archive : std::uint8_t { none, zip, tar };

// Goes by the first bytes that come out of the compression.
Archive archive_of(const ReadAt& bytes, std::uint64_t size, Compression compression);

// Gives each file's name to `begin_member`, and then its bytes to the sink. It leaves out folders, links and
// what desktops add, such as __MACOSX. Throws bad_value for a workbook, and if the archive is cut or damaged.
void read_archive(const ReadAt& bytes, std::uint64_t size, Archive kind,
                  const std::function<void(const std::string& name)>& begin_member, const ByteSink& sink);

// Its output is whole only after finish().
class ArchiveWriter {
 public:
  ArchiveWriter(Archive kind, ByteSink sink);

  void add(const std::string& name, const ReadAt& bytes, std::uint64_t size);
  void finish();

 private:
  std::shared_ptr<LibarchiveWriter> writer_;
};

}  // namespace nearjoin::formats
