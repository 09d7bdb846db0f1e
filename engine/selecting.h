#pragma once

#include "engine/call.h"
#include "index/graph/cohesion.h"
#include "index/meta/filter.h"

// The options that narrow an answer: filter, across and cohesion. Mistakes are thrown as bad_request.
namespace nearjoin::engine {

// Is empty if none was given.
index::Filter filter_from(const Parameters& parameters);

index::Cohesion cohesion_from(const Parameters& parameters);
// The memory to ask for, since nobody knows in advance how many pairs the rows have.
std::uint64_t memory_to_group(index::Cohesion cohesion, const index::Settings& settings,
                              const formats::RowSet& rows);

// These are OneShot's pairs() and cross(), less the pairs that `across` leaves out.
void pairs_across(const Parameters& parameters, index::OneShot join, const formats::RowSet& rows,
                  const index::PairSink& sink);
void pairs_across(const Parameters& parameters, index::OneShot join, const formats::RowSet& left,
                  const formats::RowSet& right, const index::PairSink& sink);

}  // namespace nearjoin::engine
