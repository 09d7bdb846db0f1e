#pragma once

#include "engine/parameters.h"
#include "formats/write/json_writer.h"
#include "index/model/answers.h"
#include "index/model/settings.h"
#include "index/schemes/cost.h"

// The fields that several answers share. Each function writes into an object that the caller has begun.
namespace nearjoin {

// What comes with a record besides its id.
struct Include {
  bool value = false;
  bool meta = false;
};

// Reads `include`. Throws bad_request.
Include include_from(const Parameters& parameters);

void write_distance(JsonWriter& json, Distance distance, const Metric* metric);
void write_pair(JsonWriter& json, std::string_view older, std::string_view newer, Distance distance,
                const Metric* metric);
void write_record(JsonWriter& json, const Record& record, const Settings& settings, Include include);
void write_answer(JsonWriter& json, const Answer& answer, const Settings& settings, Include include);
// Writes nothing unless the algorithm leaves some values to another.
void write_fallback(JsonWriter& json, const Cost& cost);
void write_cost(JsonWriter& json, const Cost& cost);

}  // namespace nearjoin
