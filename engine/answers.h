#pragma once

#include "engine/options.h"
#include "formats/write/row_stream.h"
#include "index/model/answers.h"
#include "index/model/settings.h"
#include "index/schemes/scheme_factory.h"

// The parts that the answers of several verbs share.
namespace nearjoin::engine {

class Explainer;

// What comes with a record besides its id.
struct Include {
  bool value = false;
  bool meta = false;
  bool variants = false;  // of a picture, whose value is otherwise its plain hash
};

Include include_from(const Parameters& parameters);

// Each of these writes fields into an object that the caller has begun.
void write_distance(formats::JsonWriter& json, index::Distance distance, const index::Settings& settings);
void write_record(formats::JsonWriter& json, const index::Record& record, const index::Settings& settings,
                  Include include);
// An explainer, if there is one, has been given the query.
void write_matches(formats::JsonWriter& json, const index::Answer& answer, const index::Settings& settings,
                   Include include, Explainer* explainer);
void write_cost(formats::JsonWriter& json, const index::Cost& cost);
// Writes nothing unless the algorithm leaves some values to another.
void write_fallback(formats::JsonWriter& json, const index::Cost& cost);
// Adds the draft too if it has blanks, for a reader that has terms of its own.
void write_message(formats::JsonWriter& json, std::string_view draft, const Wording& wording);

void write_row_errors(formats::JsonWriter& json, std::span<const RowError> errors, const Wording& wording);
void write_forecast(const index::Forecast& predicted, formats::OutputBuffer& out);

// Adds the fields that write_distance writes.
formats::Columns with_distance(formats::Columns columns, const index::Settings& settings);

// Each starts a stream, and returns the sink that writes a row of it for each pair or group. The settings
// must outlive the sink.
index::PairSink stream_pairs(formats::RowOutput output, const index::Settings& settings,
                             std::uint64_t* count = nullptr);
index::GroupSink stream_groups(formats::RowOutput output);

// Gives "1 row" or "12,345 rows".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace nearjoin::engine
