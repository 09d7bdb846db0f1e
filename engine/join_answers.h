#pragma once

#include "engine/parameters.h"
#include "engine/streams.h"
#include "index/join/counted_cost.h"
#include "index/join/one_shot.h"

// The answers of dedup, join and plan, which are the same from a route and from the command line.
namespace nearjoin::engine {

// Both run the join's dedup, and return how many rows it dropped. The first needs the rows' sources.
std::uint64_t write_kept(index::OneShot& join, const formats::Framing& framing, formats::OutputBuffer& out);
std::uint64_t write_dropped(index::OneShot& join, const index::Metric* metric, formats::RowOutput output);

void write_counted_cost(const index::CountedCost& counted, formats::OutputBuffer& out);
void write_forecast(const index::Forecast& predicted, formats::OutputBuffer& out);

// The forecast for the settings and the number of `records` among the parameters. Throws bad_request.
index::Forecast forecast_from(const Parameters& parameters);

}  // namespace nearjoin::engine
