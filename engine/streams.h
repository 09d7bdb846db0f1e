#pragma once

#include "formats/write/row_stream.h"
#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin::engine {

// Adds the fields that write_distance writes.
formats::Columns with_distance(formats::Columns columns, const index::Metric* metric);

// Each starts a stream, and returns the sink that writes a row of it for each pair or group.
index::PairSink stream_pairs(formats::RowOutput output, const index::Metric* metric);
index::GroupSink stream_groups(formats::RowOutput output);

}  // namespace nearjoin::engine
