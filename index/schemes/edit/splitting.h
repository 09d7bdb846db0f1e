#pragma once

#include "index/schemes/keyed/keyer.h"

// The other algorithms for edit distance have more keys the longer a string is. Each serves strings up to the
// plan's `longest_short`, and leaves the rest to splitting.
namespace nearjoin::edit {

std::unique_ptr<keyed::Keyer> split_long_strings(const Settings& settings, const Plan& plan,
                                                 std::unique_ptr<keyed::Keyer> for_short);

template <typename ForShort>
keyed::MakeKeyer with_splitting(const Settings& settings, const Plan& plan) {
  return [edits = Settings{settings.metric, settings.threshold}, plan] {
    return split_long_strings(edits, plan, std::make_unique<ForShort>(edits));
  };
}

// Sets `longest_short` as far towards `longest` as a string has a bearable number of keys.
Plan plan_short_strings(const Planning& planning, keyed::KeyerFactory* keyers, std::uint32_t longest);

}  // namespace nearjoin::edit
