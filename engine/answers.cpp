#include "engine/answers.h"

#include <fmt/format.h>

#include <ctime>

#include "base/memory_claim.h"
#include "engine/explainer.h"
#include "formats/input.h"
#include "formats/pictures/picture_value.h"

namespace nearjoin::engine {
namespace {

// Pairs come in order of their newer record, so the fields after the first mostly repeat.
class PairWriter {
 public:
  PairWriter(formats::RowOutput output, const index::Settings& settings)
      : stream_(output, with_distance({"a", "b"}, settings)), settings_(settings) {}

  void write(std::string_view older, std::string_view newer, index::Distance distance) {
    if (newer != newer_ || distance != distance_ || rest_.view().empty()) {
      newer_ = newer;
      distance_ = distance;
      rest_.replace({});
      formats::JsonWriter json(rest_);
      write_distance(json.key("b").text(newer), distance, settings_);
    }
    stream_.begin_row().key("a").text(older).json(rest_.view());
    stream_.end_row();
  }

 private:
  formats::RowStream stream_;
  const index::Settings& settings_;
  std::string newer_;
  index::Distance distance_;
  formats::OutputBuffer rest_{nullptr};  // an id is far too short to drain it
};

// Gives RFC 3339, in UTC.
std::string time_text(std::uint64_t unix_millis) {
  const auto seconds = static_cast<std::time_t>(unix_millis / 1000);
  std::tm utc{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &utc));
  return fmt::format("{}.{:03}Z", text.data(), unix_millis % 1000);
}

}  // namespace

Include include_from(const Parameters& parameters) {
  const std::vector<std::string> parts = parameters.list("include");
  return {.value = std::ranges::count(parts, "value") > 0, .meta = std::ranges::count(parts, "meta") > 0};
}

void write_distance(formats::JsonWriter& json, index::Distance distance, const index::Settings& settings) {
  json.key("distance");
  distance.denominator == 1 ? json.number(distance.numerator)
                            : json.quotient(distance.numerator, distance.denominator);
  if (settings.has_similarity())
    json.key("similarity").quotient(distance.denominator - distance.numerator, distance.denominator);
}

void write_record(formats::JsonWriter& json, const index::Record& record, const index::Settings& settings,
                  Include include) {
  constexpr std::size_t kCopiesOfARecord = 5;  // from the disk to the client
  claim_memory(kCopiesOfARecord * (record.value.size() + record.original.size() + record.meta.size()));
  json.key("id").text(record.id);
  if (include.value) {
    std::string value;
    formats::append_value_json(value, record.value, record.original, settings.value_format());
    if (settings.metric->values == formats::ValueKind::hash && !include.variants) {
      if (const std::size_t mark = value.find(formats::kVariantMark); mark != std::string::npos)
        value.replace(mark, std::string::npos, 1, '"');
    }
    json.key("value").json(value);
  }
  if (include.meta) json.key("meta").json(record.meta.empty() ? "{}" : record.meta);
  if (record.expires_at != 0 && (include.value || include.meta))
    json.key("expires_at").text(time_text(record.expires_at));
}

void write_matches(formats::JsonWriter& json, const index::Answer& answer, const index::Settings& settings,
                   Include include, Explainer* explainer) {
  json.key("matches").begin_array();
  for (const index::Match& match : answer.matches()) {
    write_record(json.begin_object(), match.record, settings, include);
    write_distance(json, match.distance, settings);
    if (explainer != nullptr) explainer->write(json, match.record.value);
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

void write_message(formats::JsonWriter& json, std::string_view draft, const Wording& wording) {
  const std::string message = worded(draft, wording);
  json.key("message").text(message);
  if (message != draft) json.key("draft").text(draft);
}

void write_row_errors(formats::JsonWriter& json, std::span<const RowError> errors, const Wording& wording) {
  json.begin_array();
  for (const RowError& error : errors) {
    write_message(json.begin_object().key("line").number(error.line), error.message, wording);
    json.end_object();
  }
  json.end_array();
}

void write_forecast(const index::Forecast& predicted, formats::OutputBuffer& out) {
  formats::JsonWriter json(out);
  json.begin_object().key("chosen").text(predicted.chosen).key("algorithms").begin_array();
  for (const index::Cost& cost : predicted.costs) {
    write_cost(json.begin_object(), cost);
    write_fallback(json, cost);
    json.key("skyline").boolean(cost.skyline).end_object();
  }
  json.end_array().end_object().end_line();
}

formats::Columns with_distance(formats::Columns columns, const index::Settings& settings) {
  columns.emplace_back("distance");
  if (settings.has_similarity()) columns.emplace_back("similarity");
  return columns;
}

index::PairSink stream_pairs(formats::RowOutput output, const index::Settings& settings,
                             std::uint64_t* count) {
  return [count, writer = std::make_shared<PairWriter>(output, settings)](
             std::string_view older, std::string_view newer, index::Distance distance) {
    writer->write(older, newer, distance);
    if (count != nullptr) ++*count;
  };
}

index::GroupSink stream_groups(formats::RowOutput output) {
  const auto stream = std::make_shared<formats::RowStream>(output, formats::Columns{"group", "size", "ids"});
  return [stream](std::string_view id, std::uint64_t position, std::uint64_t size) {
    if (position == 0)
      stream->begin_row().key("group").text(id).key("size").number(size).key("ids").begin_array();
    stream->row().text(id);
    if (position + 1 < size) return;
    stream->row().end_array();
    stream->end_row();
  };
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace nearjoin::engine
