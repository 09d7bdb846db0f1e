#include "engine/fields.h"

#include "formats/input.h"

namespace nearjoin {

Include include_from(const Parameters& parameters) {
  Include include;
  for (const std::string& part : parameters.list("include").value_or(std::vector<std::string>{})) {
    if (part == "value") {
      include.value = true;
    } else if (part == "meta") {
      include.meta = true;
    } else {
      throw Error(ErrorCode::bad_request, "'include' must be value, meta or value,meta, not '" + part + "'");
    }
  }
  return include;
}

void write_distance(JsonWriter& json, Distance distance, const Metric* metric) {
  if (!metric->has_similarity()) {
    json.key("distance").number(distance.numerator);
    return;
  }
  json.key("distance").quotient(distance.numerator, distance.denominator);
  json.key("similarity").quotient(distance.denominator - distance.numerator, distance.denominator);
}

void write_pair(JsonWriter& json, std::string_view older, std::string_view newer, Distance distance,
                const Metric* metric) {
  json.key("a").text(older).key("b").text(newer);
  write_distance(json, distance, metric);
}

void write_record(JsonWriter& json, const Record& record, const Settings& settings, Include include) {
  json.key("id").text(record.id);
  if (include.value) {
    std::string value;
    append_value_json(value, record.value, record.original, settings.value_format());
    json.key("value").json(value);
  }
  if (include.meta) json.key("meta").json(record.meta.empty() ? "{}" : record.meta);
}

void write_answer(JsonWriter& json, const Answer& answer, const Settings& settings, Include include) {
  json.key("matches").begin_array();
  for (const Match& match : answer.matches()) {
    write_record(json.begin_object(), match.record, settings, include);
    write_distance(json, match.distance, settings.metric);
    json.end_object();
  }
  json.end_array().key("total").number(answer.total);
}

void write_fallback(JsonWriter& json, const Cost& cost) {
  if (cost.fallback.empty()) return;
  json.key("fallback").begin_object().key("algorithm").text(cost.fallback);
  json.key("share").figure(cost.fallback_share).end_object();
}

void write_cost(JsonWriter& json, const Cost& cost) {
  json.key("algorithm").text(cost.algorithm);
  json.key("map").figure(cost.map).key("communication").figure(cost.communication);
  json.key("comparisons").figure(cost.comparisons).key("reducers").figure(cost.reducers);
}

}  // namespace nearjoin
