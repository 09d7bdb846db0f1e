#pragma once

#include "base/codes.h"
#include "engine/parameters.h"
#include "index/model/values.h"

namespace nearjoin {

// How the rows of a one-shot join are read: one without an id goes by its line, and without `bits` the hashes
// set the width.
struct JoinInput {
  // Throws bad_request.
  JoinInput(const Parameters& parameters, InputOptions given)
      : settings(settings_from(parameters, kMaxBits)), options(std::move(given)) {
    options.ids_from_lines = true;
    options.one_shot = true;
    options.infer_bits = settings.value_format().is_hash() && !parameters.text("bits");
  }

  Input check(const ReadAt& bytes) const { return check_input(bytes, settings, options); }

  Settings settings;
  InputOptions options;
};

}  // namespace nearjoin
