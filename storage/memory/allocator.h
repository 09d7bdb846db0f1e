#pragma once

namespace nearjoin::storage {

// While any of these lasts, freed pages go back to the system at once, which is slower than reusing them.
// With another allocator than that of allocator.cpp, it does nothing.
class EagerRelease {
 public:
  EagerRelease() { count(1); }
  ~EagerRelease() { count(-1); }
  EagerRelease(const EagerRelease&) = delete;
  EagerRelease& operator=(const EagerRelease&) = delete;

 private:
  static void count(int change);
};

}  // namespace nearjoin::storage
