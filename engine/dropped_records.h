#pragma once

#include <functional>

#include "engine/fields.h"
#include "engine/streams.h"
#include "index/join/one_shot.h"
#include "index/model/values.h"

namespace nearjoin::engine {

// Reads `include` for this `output` of dedup. Throws bad_request if it is given for any but the dropped rows.
std::optional<Include> include_for(std::string_view output, const Parameters& parameters);

using MakeJoin = std::function<std::unique_ptr<index::OneShot>(const formats::RowSet& rows)>;

// An empty place where rows can wait.
struct Scratch {
  std::function<void(std::string_view)> append;
  formats::ReadAt read_at;
};

// As write_dropped, but each row comes with what is to be included, and with the `kept` row that it repeats.
// The input must have been read with its originals.
std::uint64_t write_dropped_records(const index::Input& input, Include include, const MakeJoin& make_join,
                                    const Scratch& scratch, formats::RowOutput output);

}  // namespace nearjoin::engine
