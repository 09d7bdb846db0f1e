#pragma once

#include "index/model/settings.h"

namespace nearjoin::index::rules {

// Turns an object of the rule's fields into the value that value.h lays out. A row that could match no other
// gets the empty value.
std::unique_ptr<formats::ValueParser> make_parser(const Settings& settings, bool gives_originals);

}  // namespace nearjoin::index::rules
