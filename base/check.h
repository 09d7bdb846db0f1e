#pragma once

// Asserts an invariant: something that no input and no damaged file can make false. It is checked only where
// the variable NEARJOIN_ASSERTIONS is set, as in the tests, which so run the very programs that users get.
// Otherwise it costs one branch, which still keeps it out of the innermost loops.
#define DCHECK(condition)                                 \
  (!::nearjoin::checks_invariants || (condition) ? void() \
                                                 : ::nearjoin::fail_check(#condition, __FILE__, __LINE__))

namespace nearjoin::inline base {

extern const bool checks_invariants;

[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace nearjoin::inline base
