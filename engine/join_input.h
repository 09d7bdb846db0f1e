#pragma once

#include "base/codes.h"
#include "engine/parameters.h"
#include "index/model/values.h"

namespace nearjoin::engine {

// How the rows of a one-shot join are read: one without an id goes by its line, and without `bits` the hashes
// set the width.
struct JoinInput {
  // Throws bad_request.
  JoinInput(const Parameters& parameters, formats::InputOptions given)
      : settings(settings_from(parameters, kMaxBits)), options(std::move(given)) {
    options.ids_from_lines = true;
    options.one_shot = true;
    options.infer_bits = settings.value_format().is_hash() && !parameters.text("bits");
  }

  index::Input check(const formats::ReadAt& bytes) const {
    return index::check_input(bytes, settings, options);
  }

  index::Settings settings;
  formats::InputOptions options;
};

}  // namespace nearjoin::engine
