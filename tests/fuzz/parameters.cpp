// What a request says outside its rows. The one choice is which part of it the input is.

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/input.h"
#include "index/meta/filter.h"
#include "index/metrics/registry.h"
#include "index/model/values.h"
#include "server/http/accept.h"
#include "server/http/form.h"
#include "server/http/target.h"
#include "storage/read/snapshot.h"
#include "storage/state/version.h"
#include "tests/fuzz/fuzz.h"

namespace nearjoin::fuzzing {
namespace {

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  for (const unsigned char byte : text) out += {'%', kDigits[byte / 16], kDigits[byte % 16]};
  return out;
}

void check_parameters(const engine::Parameters& query) {
  require(query.text("id").has_value(), "what is required is there");
  const std::optional<std::string> k = query.text("k");
  require(!k || (query.count("k") >= 1 && std::ranges::all_of(*k, is_digit)),
          "a count is digits, and in range");
  require(query.number("wait") >= 0, "a number is in its range");
  require(query.is_true("explain") == (query.text("explain") == "true"), "only true is true");
  for (const std::string& item : query.list("missing"))
    require(!item.empty() && item == trimmed(item), "a list's items are trimmed");
}

void fuzz_target(std::string_view target) {
  using enum engine::Option::Type;
  static const engine::Options options{{.name = "id", .required = true},
                                       {.name = "k", .type = count, .least = 1},
                                       {"wait", number},
                                       {"explain", flag},
                                       {"missing", list}};
  accepts([&] { require(!server::path_segments(target).empty(), "a path has a segment"); });
  accepts([&] { check_parameters({options, server::query_parameters(target, options)}); });

  const std::string encoded = '/' + percent_encoded(target) + "?id=" + percent_encoded(target);
  require(server::path_segments(encoded) == std::vector<std::string>{"", std::string(target)} &&
              server::query_parameters(encoded, options).at(0).second == target,
          "percent-encoding carries any bytes");
}

void fuzz_accept(std::string_view header) {
  const double weight = server::preference(header, "text/csv");
  require(weight >= 0 && weight <= 1, "a weight is from 0 to 1");
}

// The first line is the content type.
void fuzz_form(std::string_view text) {
  const std::string_view type = text.substr(0, text.find('\n'));
  MemoryPool pool;
  server::MemoryLane lane(1 << 20, pool, 0);
  server::Spool body(lane);
  body.append(text.substr(std::min(type.size() + 1, text.size())));
  accepts([&] {
    std::uint64_t end = 0;
    for (const server::FormPart& part : server::parts_of_form(body, type)) {
      require(part.offset > end && part.size <= body.size() - part.offset,
              "a form's parts follow each other");
      end = part.offset + part.size;
    }
  });
}

void check_value(std::string_view text, const index::Settings& settings,
                 std::optional<formats::Encoding> encoding) {
  std::string value;
  if (!accepts([&] { value = index::parse_value(text, settings, encoding); })) return;
  require(value == index::parse_value(text, settings, encoding), "a value read twice agrees");
  const bool is_number = settings.metric->name == "numeric" || settings.metric->name == "date";
  require(settings.metric->values != formats::ValueKind::text || is_number || is_utf8(value),
          "a string is UTF-8");
  if (!settings.value_format().is_hash() || value.empty()) return;
  std::string json;
  formats::append_value_json(json, value, {}, settings.value_format());
  require(index::parse_value(json.substr(1, json.size() - 2), settings, formats::Encoding::hex) == value,
          "a hash is read back as it is written");
}

// A line of settings, then a value to read under them.
void fuzz_settings(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const auto json = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
  index::Settings settings;
  if (!accepts([&] { settings = index::settings_from_json(json); })) return;
  require(
      index::settings_from_json(nlohmann::json::parse(index::settings_to_json(settings).dump())) == settings,
      "settings are read back as they are stored");

  const std::string_view value = text.substr(std::min(line.size() + 1, text.size()));
  check_value(value, settings, std::nullopt);
  if (!settings.value_format().is_hash()) return;
  for (const formats::Encoding encoding : {formats::Encoding::hex, formats::Encoding::decimal,
                                           formats::Encoding::binary, formats::Encoding::base64})
    check_value(value, settings, encoding);
}

// A line with a filter, then a record's meta.
void fuzz_filter(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  index::Filter filter;
  if (!accepts([&] { filter = index::Filter(line); })) return;
  const bool passes_bare =
      std::ranges::all_of(filter.fields(), std::bind_front(&index::Filter::passes_without, &filter));
  require(filter.passes("") == passes_bare, "a record without meta lacks every field");
  const auto meta = nlohmann::json::parse(text.substr(line.size()), nullptr, /*allow_exceptions=*/false);
  if (!meta.is_object()) return;
  require(filter.passes(meta.dump()) == filter.passes(meta.dump(1)), "spaces in the meta change nothing");
}

bool is_cursor(std::string_view text) {
  const std::vector<std::string_view> fields = engine::split(text, '-');
  return fields.size() == 4 && std::ranges::all_of(fields, [](std::string_view field) {
           return !field.empty() && field.size() <= 16 && (field == "0" || field[0] != '0') &&
                  field.find_first_not_of("0123456789abcdef") == std::string_view::npos;
         });
}

// Its feed is trimmed past its end, so no cursor leads to the disk.
storage::Snapshot snapshot_without_disk() {
  const auto version = std::make_shared<storage::Version>();
  version->definition = std::make_shared<storage::Definition>(storage::Definition{.uid = 0xabc});
  version->counters = {.next_seq = storage::Seq(100), .feed_start = storage::Seq(101)};
  return storage::Snapshot(version);
}

void fuzz_cursor(std::string_view text) {
  static const storage::Snapshot snapshot = snapshot_without_disk();
  if (text.empty()) return;
  const std::optional<Error> error = refusal_of([&] { snapshot.changes(text, 1, {}, {}); });
  require(error && error->code() == (is_cursor(text) ? ErrorCode::cursor_expired : ErrorCode::bad_request),
          "cursors, and nothing else, are read as cursors");
}

}  // namespace

void fuzz(Choices input) {
  static constexpr std::array kParts{fuzz_target, fuzz_accept, fuzz_settings,
                                     fuzz_cursor, fuzz_filter, fuzz_form};
  const auto part = input.among(kParts);
  part(input.rest());
}

}  // namespace nearjoin::fuzzing
