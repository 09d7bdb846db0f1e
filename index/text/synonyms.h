#pragma once

#include "index/text/rules.h"

namespace nearjoin {

// Throws bad_request for synonyms that can never apply or that contradict each other.
void check_synonyms(const TextRules& rules);

}  // namespace nearjoin
