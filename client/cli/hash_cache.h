#pragma once

#include <memory>
#include <unordered_map>

#include "client/cli/walk.h"
#include "formats/pictures/picture.h"

namespace nearjoin::cli {

// Where the caches lie: in XDG_CACHE_HOME, or else in ~/.cache. It is empty if neither is known.
std::string cache_folder();

// Remembers the hashes of one folder's pictures from run to run. It is a file of lines, each with a checksum
// and each appended in one write, so runs may share it or be killed. If it cannot be used, it remembers
// nothing.
class HashCache {
 public:
  HashCache(const std::string& folder, formats::PictureHash kind);

  // A picture without a hash stands for a file that is no picture. Both may be called from any thread.
  std::optional<formats::Picture> find(const File& file) const;
  void add(const File& file, const formats::Picture& picture) const;

  // Forgets all files but these, once the others take most of the space.
  void prune(std::span<const File> files) const;

 private:
  std::string path_;
  std::int64_t opened_at_;
  std::unique_ptr<Descriptor> log_;
  std::unordered_map<std::string, formats::Picture> pictures_;
};

}  // namespace nearjoin::cli
