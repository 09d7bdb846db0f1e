#include "base/check.h"

#include <cstdio>
#include <cstdlib>

namespace nearjoin::inline base {

const bool checks_invariants = std::getenv("NEARJOIN_ASSERTIONS") != nullptr;

void fail_check(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: a broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace nearjoin::inline base
