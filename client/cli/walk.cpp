#include "client/cli/walk.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>

#include "base/hashing.h"
#include "base/text.h"
#include "formats/row/faults.h"

namespace nearjoin::cli {
namespace {

namespace fs = std::filesystem;

std::string escaped(std::string_view path) {
  std::string text;
  while (!path.empty()) {
    const auto first = static_cast<unsigned char>(path.front());
    const std::string_view character = path.substr(0, std::max(1, std::countl_one(first)));
    const bool is_plain = first >= ' ' && first != 0x7F && !path.starts_with("\\x") && is_utf8(character);
    text += is_plain ? std::string(character) : fmt::format("\\x{:02x}", first);
    path.remove_prefix(is_plain ? character.size() : 1);
  }
  return text;
}

// What lies there is no copy to keep in place of a user's file, nor one to take away.
bool is_kept_by_a_program(const std::string& name) {
  return name == ".git" || name == ".hg" || name == ".svn" || name.starts_with(".Trash");
}

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

void Walk::avoid(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) avoided_.emplace(status.st_dev, status.st_ino);
}

std::vector<File> Walk::files_of(std::span<const std::string> roots) {
  std::vector<File> files;
  for (const std::string& root : roots) {
    for (File& file : files_below(root)) {
      file.root = root;
      if (hard_links_ == HardLinks::each || seen_.emplace(file.stamp.device, file.stamp.inode).second) {
        files.push_back(std::move(file));
      } else {
        leave_out(file.path, "it is the same file as one that is read under another name");
      }
    }
  }
  for (File& file : files) file.is_linked_to = linked_to_.contains({file.stamp.device, file.stamp.inode});
  return files;
}

std::vector<File> Walk::files_below(const std::string& root) {
  struct stat status{};
  require(stat(root.c_str(), &status), "open", root);
  if (S_ISREG(status.st_mode)) return {{.path = root, .stamp = Stamp::of(status)}};
  std::vector<File> files;
  std::vector<std::string> waiting;
  if (seen_.emplace(status.st_dev, status.st_ino).second) list(root, files, waiting);
  while (!waiting.empty()) {
    const std::string folder = std::move(waiting.back());
    waiting.pop_back();
    try {
      list(folder, files, waiting);
    } catch (const std::system_error& failure) {
      leave_out(folder, failure.code().message());
    }
  }
  std::ranges::sort(files, {}, &File::path);
  return files;
}

void Walk::list(const std::string& folder, std::vector<File>& files, std::vector<std::string>& below) {
  std::error_code failure;
  const fs::directory_iterator entries(folder, failure);
  if (failure) throw std::system_error(failure, "cannot open " + folder);
  for (const fs::path& entry : entries) {
    const std::string& path = entry.native();
    if (entry.filename().native().starts_with(kOwnPrefix)) continue;
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) {
      leave_out(path, std::generic_category().message(errno));
    } else if (avoided_.contains({status.st_dev, status.st_ino})) {
      continue;
    } else if (S_ISREG(status.st_mode)) {
      files.push_back({.path = path, .stamp = Stamp::of(status)});
    } else if (S_ISDIR(status.st_mode)) {
      if (may_enter(path, {status.st_dev, status.st_ino})) below.push_back(path);
    } else if (S_ISLNK(status.st_mode)) {
      if (stat(path.c_str(), &status) == 0) linked_to_.emplace(status.st_dev, status.st_ino);
      leave_out(path, "it is a link, and links are not followed");
    } else {
      leave_out(path, "it is not a regular file");
    }
  }
}

bool Walk::may_enter(const std::string& folder, Identity identity) {
  std::string_view reason;
  if (!seen_.insert(identity).second) reason = "it is read under another name";
  if (is_kept_by_a_program(fs::path(folder).filename())) reason = "it is a trash folder or a version history";
  if (Stamp::of(fs::path(folder) / kJournalName)) reason = "it holds what --move-to has moved";
  if (!reason.empty()) leave_out(folder, reason);
  return reason.empty();
}

void Walk::leave_out(const std::string& path, std::string_view reason) {
  terminal_.warn(fmt::format("{} is left out: {}", escaped(path), reason));
}

std::string id_of(std::string_view path) {
  constexpr std::size_t kEndBytes = 240;
  std::string id = escaped(path);
  // Readers trim an id.
  if (id.ends_with(' ')) id.replace(id.size() - 1, 1, "\\x20");
  if (id.starts_with(' ')) id.replace(0, 1, "\\x20");
  if (id.size() <= formats::kMaxIdBytes) return id;
  const auto boundary = [&](std::size_t at) {
    while ((id[at] & 0xC0) == 0x80) --at;
    return at;
  };
  return fmt::format("{}…{:016x}…{}", id.substr(0, boundary(kEndBytes)), hash_bytes(path),
                     id.substr(boundary(id.size() - kEndBytes)));
}

std::string line_of(std::string_view path) {
  return (path.starts_with('-') ? "./" : "") +
         (std::ranges::any_of(path, is_line_end) ? escaped(path) : std::string(path)) + '\n';
}

}  // namespace nearjoin::cli
