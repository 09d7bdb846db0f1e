#pragma once

#include "engine/parameters.h"
#include "engine/streams.h"
#include "index/join/counted_cost.h"
#include "index/join/one_shot.h"

// The answers of dedup, join and plan, which are the same from a route and from the command line.
namespace nearjoin {

// Both run the join's dedup, and return how many rows it dropped. The first needs the rows' sources.
std::uint64_t write_kept(OneShot& join, const Framing& framing, OutputBuffer& out);
std::uint64_t write_dropped(OneShot& join, const Metric* metric, RowOutput output);

void write_counted_cost(const CountedCost& counted, OutputBuffer& out);
void write_forecast(const Forecast& predicted, OutputBuffer& out);

// The forecast for the settings and the number of `records` among the parameters. Throws bad_request.
Forecast forecast_from(const Parameters& parameters);

}  // namespace nearjoin
