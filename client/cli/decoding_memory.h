#pragma once

#include "base/memory_claim.h"

// Shares the command's memory among the threads that decode pictures.
namespace nearjoin::cli {

// Takes the place of default_memory(). Call it before any picture is decoded.
void set_decoding_memory(std::uint64_t bytes);

// While it lasts, this thread's claims wait until they fit beside those of the other threads. One that would
// not even fit alone throws too_large.
class DecodingShare {
 public:
  DecodingShare();
  ~DecodingShare();
  DecodingShare(const DecodingShare&) = delete;
  DecodingShare& operator=(const DecodingShare&) = delete;

 private:
  void grow_to(std::uint64_t bytes);
  void release();

  std::uint64_t held_ = 0;
  MemoryClaimScope scope_;
};

}  // namespace nearjoin::cli
