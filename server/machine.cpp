#include "server/machine.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace nearjoin::server {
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

std::uint64_t usable_memory() {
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
  return bytes;
}

std::uint64_t raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace nearjoin::server
