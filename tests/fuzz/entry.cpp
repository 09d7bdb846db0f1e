#include "tests/fuzz/fuzz.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  nearjoin::fuzzing::fuzz(nearjoin::fuzzing::Choices({reinterpret_cast<const char*>(data), size}));
  return 0;
}
