#include "client/cli/hash_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/hashing.h"

namespace nearjoin::cli {
namespace {

namespace fs = std::filesystem;

std::string digest_of(std::string_view text) { return fmt::format("{:016x}", hash_bytes(text)); }

// The device is no part of it, since a disk's number may change each time that it is plugged in.
std::string key_of(const File& file) {
  std::string_view below = std::string_view(file.path).substr(file.root.size());
  if (below.starts_with('/')) below.remove_prefix(1);
  const Stamp& stamp = file.stamp;
  return fmt::format("{}:{}:{}:{}:{}", digest_of(below), stamp.inode, stamp.size, stamp.modified,
                     stamp.changed);
}

// The line end comes first, to end whatever a killed run left half written.
std::string entry_for(const std::string& key, const formats::Picture& picture) {
  const std::string fields =
      fmt::format("{} {} {} {} {} {} {}", key, picture.width, picture.height, picture.inside_width,
                  picture.inside_height, picture.hash, picture.value);
  return fmt::format("\n{} {}", digest_of(fields), fields);
}

// A file could change again within the same tick of its file system's clock, and its stamp would not show it.
bool has_settled(const Stamp& stamp, std::int64_t now) {
  constexpr std::int64_t kTick = 10'000'000;
  constexpr std::int64_t kCoarseTick = 2'000'000'000;
  return stamp.changed < now - (stamp.changed % kTick == 0 ? kCoarseTick : kTick);
}

}  // namespace

std::string cache_folder() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing sets a variable.
  const char* const caches = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (caches != nullptr && *caches == '/') return fs::path(caches) / "nearjoin";
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/nearjoin" : "";
}

HashCache::HashCache(const std::string& folder, formats::PictureHash kind)
    : opened_at_(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()) {
  const std::string caches = cache_folder();
  if (caches.empty() || !is_folder(folder)) return;
  try {
    fs::create_directories(caches);
    path_ = fmt::format("{}/{}-{}-{}", caches, digest_of(fs::canonical(folder).native()),
                        kind == formats::PictureHash::pdq ? "pdq" : "phash", formats::kPictureRulesVersion);
    log_ = std::make_unique<Descriptor>(path_, O_WRONLY | O_CREAT | O_APPEND);
  } catch (const std::system_error&) {
    log_.reset();  // A cache that cannot grow may still be read.
  }
  std::ifstream lines(path_);
  for (std::string digest, rest; lines >> digest && std::getline(lines, rest);) {
    if (rest.empty() || digest != digest_of(rest.substr(1))) continue;
    std::istringstream fields(rest);
    std::string key;
    formats::Picture picture{};
    fields >> key >> picture.width >> picture.height >> picture.inside_width >> picture.inside_height;
    std::getline(fields >> picture.hash >> std::ws, picture.value);
    pictures_[key] = std::move(picture);
  }
}

std::optional<formats::Picture> HashCache::find(const File& file) const {
  const auto found = pictures_.find(key_of(file));
  return found == pictures_.end() ? std::nullopt : std::optional(found->second);
}

void HashCache::add(const File& file, const formats::Picture& picture) const try {
  if (log_ && has_settled(file.stamp, opened_at_)) log_->write(entry_for(key_of(file), picture));
} catch (const std::system_error&) {
  return;  // The file will be read again next time.
}

void HashCache::prune(std::span<const File> files) const try {
  const auto is_known = [&](const File& file) { return pictures_.contains(key_of(file)); };
  if (!log_ || pictures_.size() <= 2 * static_cast<std::size_t>(std::ranges::count_if(files, is_known)))
    return;
  require(ftruncate(log_->number(), 0), "write", path_);
  for (const File& file : files) {
    if (const auto picture = find(file)) add(file, *picture);
  }
} catch (const std::system_error&) {
  return;  // It only takes more space than it needs.
}

}  // namespace nearjoin::cli
