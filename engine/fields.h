#pragma once

#include "engine/parameters.h"
#include "formats/write/json_writer.h"
#include "index/model/answers.h"
#include "index/model/settings.h"
#include "index/schemes/cost.h"

// The fields that several answers share. Each function writes into an object that the caller has begun.
namespace nearjoin::engine {

// What comes with a record besides its id.
struct Include {
  bool value = false;
  bool meta = false;
};

// Reads `include`. Throws bad_request.
Include include_from(const Parameters& parameters);

void write_distance(formats::JsonWriter& json, index::Distance distance, const index::Metric* metric);
void write_pair(formats::JsonWriter& json, std::string_view older, std::string_view newer,
                index::Distance distance, const index::Metric* metric);
void write_record(formats::JsonWriter& json, const index::Record& record, const index::Settings& settings,
                  Include include);
void write_answer(formats::JsonWriter& json, const index::Answer& answer, const index::Settings& settings,
                  Include include);
// Writes nothing unless the algorithm leaves some values to another.
void write_fallback(formats::JsonWriter& json, const index::Cost& cost);
void write_cost(formats::JsonWriter& json, const index::Cost& cost);

}  // namespace nearjoin::engine
