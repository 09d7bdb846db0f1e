#pragma once

#include <functional>

#include "formats/row/rows.h"
#include "index/join/map_reduce/job.h"
#include "index/model/answers.h"

// The one-shot join as steps that an engine runs apart: sample each piece of the input, plan once, map each
// piece, and reduce what the shuffle brings together. Each step is a pure function, so it can be repeated,
// and each pair comes out of exactly one reducer.
namespace nearjoin::index {

// Packs about one row in `every` for plan_job. The settings are those with which the rows were read.
std::string sample_rows(const Settings& settings, const formats::RowSet& rows, std::uint64_t every);

struct JobOptions {
  std::uint64_t rows = 0;  // about how many there are
  bool across = false;
  std::uint32_t least_classes = 1;  // there are more if a reducer would otherwise need much memory
  std::uint64_t hot_rows = 20'000;  // a key with no more rows than this is never split
};

// Takes samples put end to end. Hashes get the largest width among them.
Job plan_job(Settings settings, std::string_view samples, const JobOptions& options);

// Where a piece lies in the inputs.
struct PieceStart {
  std::uint64_t lines_before = 0;  // added to each row's line, which is its id if it has none
  bool in_second_input = false;
};

// Gets packed rows for one reducer. Any number of parcels may be put end to end, in any order.
using ParcelSink = std::function<void(std::uint32_t reducer, std::uint32_t rows, std::string_view parcel)>;

// Sends each row once to each reducer that has one of its keys.
void map_rows(const Job& job, const formats::RowSet& rows, PieceStart start, const ParcelSink& sink);

// Finds the pairs that this reducer owns, on the caller's thread. A pair starts with its row in the first
// input, or else on the earlier line.
void reduce_rows(const Job& job, std::uint32_t reducer, std::string_view parcels, const PairSink& sink);

}  // namespace nearjoin::index
