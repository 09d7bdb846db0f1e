#include "base/usable_memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace nearjoin::inline base {
namespace {

// Lowers `bytes` to the limit that `file` gives for the group, or for any group above it.
void apply_limits(std::uint64_t& bytes, const std::filesystem::path& mount,
                  const std::filesystem::path& group, const char* file) {
  for (auto path = group.relative_path();; path = path.parent_path()) {
    if (std::uint64_t limit = 0; std::ifstream(mount / path / file) >> limit) bytes = std::min(bytes, limit);
    if (path.empty()) return;
  }
}

}  // namespace

std::uint64_t default_memory() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::ifstream groups("/proc/self/cgroup");
  std::string hierarchy;
  std::string controller;
  std::string group;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controller, ':') &&
         std::getline(groups, group)) {
    if (controller.empty()) {
      // Past memory.max the process is killed, and past memory.high it is slowed to a crawl.
      for (const char* file : {"memory.max", "memory.high"})
        apply_limits(bytes, "/sys/fs/cgroup", group, file);
    }
    if (controller == "memory") apply_limits(bytes, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
  }
  return std::max(bytes / 2, kLeastMemory);
}

}  // namespace nearjoin::inline base
