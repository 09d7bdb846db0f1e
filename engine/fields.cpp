#include "engine/fields.h"

#include "formats/input.h"

namespace nearjoin::engine {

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

void write_distance(formats::JsonWriter& json, index::Distance distance, const index::Metric* metric) {
  if (!metric->has_similarity()) {
    json.key("distance").number(distance.numerator);
    return;
  }
  json.key("distance").quotient(distance.numerator, distance.denominator);
  json.key("similarity").quotient(distance.denominator - distance.numerator, distance.denominator);
}

void write_pair(formats::JsonWriter& json, std::string_view older, std::string_view newer,
                index::Distance distance, const index::Metric* metric) {
  json.key("a").text(older).key("b").text(newer);
  write_distance(json, distance, metric);
}

void write_record(formats::JsonWriter& json, const index::Record& record, const index::Settings& settings,
                  Include include) {
  json.key("id").text(record.id);
  if (include.value) {
    std::string value;
    formats::append_value_json(value, record.value, record.original, settings.value_format());
    json.key("value").json(value);
  }
  if (include.meta) json.key("meta").json(record.meta.empty() ? "{}" : record.meta);
}

void write_answer(formats::JsonWriter& json, const index::Answer& answer, const index::Settings& settings,
                  Include include) {
  json.key("matches").begin_array();
  for (const index::Match& match : answer.matches()) {
    write_record(json.begin_object(), match.record, settings, include);
    write_distance(json, match.distance, settings.metric);
    json.end_object();
  }
  json.end_array().key("total").number(answer.total);
}

void write_fallback(formats::JsonWriter& json, const index::Cost& cost) {
  if (cost.fallback.empty()) return;
  json.key("fallback").begin_object().key("algorithm").text(cost.fallback);
  json.key("share").figure(cost.fallback_share).end_object();
}

void write_cost(formats::JsonWriter& json, const index::Cost& cost) {
  json.key("algorithm").text(cost.algorithm);
  json.key("map").figure(cost.map).key("communication").figure(cost.communication);
  json.key("comparisons").figure(cost.comparisons).key("reducers").figure(cost.reducers);
}

}  // namespace nearjoin::engine
