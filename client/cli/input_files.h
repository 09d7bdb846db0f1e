#pragma once

#include "client/cli/files.h"
#include "formats/bytes/archives.h"

namespace nearjoin::cli {

// How a file that the user named holds its text.
struct Package {
  struct Member {
    std::string name;
    formats::Compression compression = formats::Compression::none;
    std::uint64_t offset = 0;  // among the members' bytes, put end to end
    std::uint64_t size = 0;
  };

  std::string path;
  formats::Compression compression = formats::Compression::none;
  formats::Archive archive = formats::Archive::none;
  std::vector<Member> members;  // of an archive, which has at least one
};

// The files of one input, where each member of an archive counts as a file. Opening one unpacks it to scratch
// space, which holds one archive at a time.
struct InputFiles {
  InputFiles(std::span<const std::string> paths, const formats::InputOptions& given, Terminal& terminal);

  // Opens the only file. Throws bad_value if there are more.
  engine::Source open_only() const;

  std::vector<Package> packages;  // one for each path
  std::vector<engine::File> files;
};

}  // namespace nearjoin::cli
