#pragma once

#include <string_view>

#include "nearjoin/answers.h"

namespace nearjoin::client {

struct Linked {
  std::uint64_t linked = 0;
};

// Reads a JSON object into one of the answers' types, or its one list into a vector of them. Throws
// bad_answer.
template <typename Answer>
Answer parse(std::string_view json);

// The failure that an answer reports, whoever gave it.
Error refusal_of(unsigned status, std::string_view body);

}  // namespace nearjoin::client
