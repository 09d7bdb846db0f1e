#pragma once

#include <functional>

#include "index/kernels/edit_distance.h"
#include "index/schemes/keyed/key_generator.h"

// Each algorithm for edit distance is written for a radius. Under a similarity, a string's size gives it one.
namespace nearjoin::index::edit {

// The most edits between a string of this size and one that matches it.
std::uint32_t radius_at(EditModel model, const Settings& settings, std::uint32_t size);

using KeysAtRadius = std::function<std::unique_ptr<keyed::KeyGenerator>(std::uint32_t radius)>;

// An algorithm's keys for the threshold of the settings, of either kind.
keyed::MakeKeyGenerator keys_for(EditModel model, const Settings& settings, KeysAtRadius keys_at);

}  // namespace nearjoin::index::edit
