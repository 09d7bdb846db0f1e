#pragma once

#include "index/schemes/edit/radii.h"
#include "index/schemes/edit/schemes.h"

// The other algorithms for edit distance have more keys the longer a string is. Each serves strings up to the
// plan's `longest_short`, and leaves the rest to splitting.
namespace nearjoin::index::edit {

// The choices of those algorithms.
struct ShortStrings {
  std::uint32_t longest_short = 0;

  void save(nlohmann::json& object) const;
  void load(const nlohmann::json& object);
};

// An algorithm for short strings.
struct ShortKeys {
  EditModel model;
  std::unique_ptr<keyed::KeyGenerator> (*make)(EditModel, std::uint32_t radius);

  template <typename Keys>
  static ShortKeys of(EditModel model) {
    return {model, [](EditModel edits, std::uint32_t radius) -> std::unique_ptr<keyed::KeyGenerator> {
              return std::make_unique<Keys>(edits, radius);
            }};
  }

  // Its keys for the short strings, and those of splitting for the rest.
  keyed::MakeKeyGenerator operator()(const Settings& settings, ShortStrings choices, Use use) const;

  // Goes as far towards `longest` as a string has a bearable number of keys.
  ShortStrings bearable(const Settings& settings, std::uint32_t longest) const;
};

}  // namespace nearjoin::index::edit
