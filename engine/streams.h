#pragma once

#include "formats/write/row_stream.h"
#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin {

// Adds the fields that write_distance writes.
Columns with_distance(Columns columns, const Metric* metric);

// Each starts a stream, and returns the sink that writes a row of it for each pair or group.
PairSink stream_pairs(RowOutput output, const Metric* metric);
GroupSink stream_groups(RowOutput output);

}  // namespace nearjoin
