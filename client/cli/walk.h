#pragma once

#include <set>
#include <span>
#include <vector>

#include "client/cli/descriptor.h"
#include "client/cli/terminal.h"

// Lists the files below a folder, and names them for answers.
namespace nearjoin::cli {

// The names of nearjoin's own files start so. A folder that holds the journal was made by --move-to.
inline constexpr std::string_view kOwnPrefix = ".nearjoin-";
inline constexpr std::string_view kJournalName = ".nearjoin-moved";

struct File {
  std::string_view root;  // the folder as the user wrote it, or the file itself if the user named that
  std::string path;       // starts with the root
  Stamp stamp;
  bool is_linked_to = false;  // by a symbolic link in the folder
};

bool is_folder(const std::string& path);

// Follows no link but those that it is given, and so cannot loop. It says what it leaves out.
class Walk {
 public:
  enum class HardLinks : std::uint8_t { once, each };

  Walk(Terminal& terminal, HardLinks hard_links) : terminal_(terminal), hard_links_(hard_links) {}

  // Keeps the walk away from this file or folder, unless it is a root.
  void avoid(const std::string& path);
  // Gives the regular files of each root in turn, in the order of their paths. A root may be a file. Throws
  // std::system_error if one cannot be read.
  std::vector<File> files_of(std::span<const std::string> roots);

 private:
  using Identity = std::pair<std::uint64_t, std::uint64_t>;  // a device and an inode

  std::vector<File> files_below(const std::string& root);
  void list(const std::string& folder, std::vector<File>& files, std::vector<std::string>& below);
  bool may_enter(const std::string& folder, Identity identity);
  void leave_out(const std::string& path, std::string_view reason);

  Terminal& terminal_;
  HardLinks hard_links_;
  std::set<Identity> avoided_;
  std::set<Identity> seen_;
  std::set<Identity> linked_to_;
};

// A path as a row's id. Control characters and bytes that are not UTF-8 become \xNN, and a path that is too
// long for an id has a digest in place of its middle. Different paths get different ids.
std::string id_of(std::string_view path);

// A path as a line of output. It is left as it is unless it holds a line end, and ./ goes before a dash.
std::string line_of(std::string_view path);

}  // namespace nearjoin::cli
