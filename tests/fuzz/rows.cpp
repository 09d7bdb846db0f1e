// A body on its way to rows, ids or links. The choices, in order: the reader, the settings, the format, the
// hashes' encoding, the fields, the flags, the charset, the packing, and where the text lies.

#include <zlib.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/strings.h"
#include "base/text.h"
#include "engine/conventions.h"
#include "formats/bytes/charsets.h"
#include "formats/input.h"
#include "index/metrics/registry.h"
#include "index/model/values.h"
#include "tests/fuzz/fuzz.h"

namespace nearjoin::fuzzing {
namespace {

enum class Reader : std::uint8_t { rows, ids, links };
enum class Gzip : std::uint8_t { none, as_sent, by_us };

struct Row {
  std::uint64_t line;
  std::string id, value, original, meta, source;

  bool operator==(const Row&) const = default;
};

index::Settings settings_of(const char* json) {
  return index::settings_from_json(nlohmann::json::parse(json));
}

index::Settings choose_settings(Choices& input) {
  static const index::TextRules lenient{.shingle = 2,
                                        .ignore_case = true,
                                        .ignore_accents = true,
                                        .ignore_punctuation = true,
                                        .synonyms = {{"bob", "robert"}}};
  static const std::vector<index::Settings> all{
      {.bits = 64},
      {.bits = 13},
      {.bits = 256},
      {.metric = &index::kLevenshtein},
      {.metric = &index::kOsa, .text = lenient},
      {.metric = &index::kJaccard},
      {.metric = &index::kJaccard, .text = lenient},
      {.metric = &index::kJaccard,
       .text = {.unit = index::TokenUnit::chars, .shingle = 3, .ignore_spaces = true}},
      {.metric = &index::kSimhash, .text = {.unit = index::TokenUnit::whitespace}},
      {.metric = &index::kNoMetric},
      {.metric = &index::kIndel, .text = {.ignore_spaces = true}},
      {.bits = kMaxBits},
      settings_of(R"({"metric": "numeric", "radius": 0.5})"),
      settings_of(R"({"metric": "date", "radius": 1})"),
      settings_of(R"({"metric": "equal", "ignore": ["case", "punctuation"]})"),
      settings_of(R"({"metric": "jaro_winkler", "similarity": 0.9})"),
      settings_of(R"({"rule": {"any": [{"field": "a", "metric": "cosine", "similarity": 0.8},
                                       {"all": [{"field": "b", "metric": "date", "radius": 1},
                                                {"field": "c", "metric": "numeric", "radius": 1}]}]}})")};
  return input.among(all);
}

formats::InputOptions choose_options(Choices& input) {
  formats::InputOptions options;
  if (const unsigned format = input.below(6)) options.format = static_cast<formats::Format>(format - 1);
  if (const unsigned encoding = input.below(5))
    options.encoding = static_cast<formats::Encoding>(encoding - 1);
  const unsigned fields = input.below(6);
  if (fields % 2 == 1) options.id_field = "k";
  if (fields >= 2) options.value_field = fields < 4 ? "a" : "a,b";
  const unsigned flags = input.below(32);
  options.infer_bits = (flags & 1) != 0;
  options.keep_sources = (flags & 2) != 0;
  options.ids_from_lines = (flags & 4) != 0;
  options.one_shot = (flags & 8) != 0;
  options.form_encoded = (flags & 16) != 0;
  return options;
}

std::string gzipped(std::string_view text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, text.size()), 0);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib compresses");
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::optional<std::string> decoded(std::string_view sent, const formats::Packing& packing) {
  std::string text;
  const auto keep = [&](std::string_view part) { text += part; };
  if (!accepts([&] {
        if (!formats::decode(bytes_of(sent), packing, keep)) text = sent;
      }))
    return std::nullopt;
  return text;
}

std::optional<std::string> choose_text(Choices& input) {
  static constexpr std::array kCharsets{"",          "windows-1252", "utf-16le",    "utf-16",
                                        "shift_jis", "utf-32be",     "iso-2022-jp", "gb18030"};
  constexpr std::size_t kFirstRead = 64 << 10;
  formats::Packing packing{.charset = input.among(kCharsets), .max_bytes = 1 << 14};
  const auto gzip = static_cast<Gzip>(input.below(3));
  const unsigned place = input.below(256);

  packing.gzip = gzip == Gzip::as_sent;
  std::optional<std::string> text = decoded(input.rest(), packing);
  if (gzip == Gzip::by_us) {
    const std::string_view sent = input.rest();
    const std::string members =
        gzipped(sent.substr(0, place)) + gzipped(sent.substr(std::min<std::size_t>(place, sent.size())));
    require(decoded(members, {.gzip = true, .charset = packing.charset}) == text, "gzip changes nothing");
  }
  // After a long blank line, the reader's buffer ends within the text.
  if (text && place >= 248)
    text->insert(0, std::string(kFirstRead - 1 - text->size() * (place % 8) / 8 % kFirstRead, ' ') + '\n');
  return text;
}

std::vector<Row> read_all(const index::Input& input, std::size_t batch_rows) {
  std::vector<Row> all;
  input.rows.read(batch_rows, [&](const formats::Rows& rows) {
    require(rows.size() > 0 && rows.size() <= batch_rows, "a batch has the size asked for");
    for (std::size_t i = 0; i < rows.size(); ++i) {
      all.push_back({rows.lines[i], std::string(rows.ids[i]), std::string(rows.values[i]),
                     std::string(rows.originals[i]), std::string(rows.metas[i]),
                     std::string(rows.sources[i])});
    }
  });
  require(all.size() == input.rows.count, "as many rows are read as were counted");
  return all;
}

// Writes the rows as GET C/records does, and reads them back.
void check_export(const std::vector<Row>& rows, const index::Settings& settings) {
  const engine::ReadAsFinder finder(settings);
  const auto meta_of = [](const Row& row) { return row.meta.empty() ? "{}" : row.meta; };
  const auto id_of = [](const Row& row) { return row.id.empty() ? "assigned" : row.id; };
  std::string text;
  for (const Row& row : rows) {
    append_json_string(text += R"({"id":)", id_of(row));
    formats::append_value_json(text += R"(,"value":)", row.value, row.original, settings.value_format());
    const std::string read_as = finder.of({.value = row.value, .original = row.original});
    if (!read_as.empty()) text += R"(,"read_as":)" + read_as;
    text += R"(,"meta":)" + meta_of(row) + "}\n";
  }
  require(is_utf8(text), "an export is UTF-8");
  const formats::InputOptions options{.format = formats::Format::ndjson, .encoding = formats::Encoding::hex};
  const std::vector<Row> restored = read_all(index::check_input(bytes_of(text), settings, options), 1000);
  require(std::ranges::equal(rows, restored,
                             [&](const Row& a, const Row& b) {
                               return id_of(a) == b.id && a.value == b.value && meta_of(a) == meta_of(b);
                             }),
          "an export restores the rows");
}

void fuzz_rows(const formats::ReadAt& bytes, const index::Settings& settings, formats::InputOptions options) {
  const bool all_good = accepts([&] { index::check_input(bytes, settings, options); });
  options.skip_errors = true;
  index::Input input;
  if (!accepts([&] { input = index::check_input(bytes, settings, options); })) {
    require(!all_good, "skipping errors refuses no more");
    return;
  }
  require(all_good == (input.failed == 0), "an input is refused if and only if it has a bad row");
  require(input.errors.size() == std::min<std::uint64_t>(input.failed, 100), "the first bad rows are listed");
  for (const RowError& error : input.errors)
    require(error.line > 0 && !error.message.empty(), "a bad row has a line and a cause");

  const std::vector<Row> rows = read_all(input, 1000);
  require(rows == read_all(input, 2), "rows read twice agree");
  require(std::ranges::is_sorted(rows, {}, &Row::line), "rows come in order");
  for (const std::string_view value : input.rows.sample.views())
    require(std::ranges::count(rows, value, &Row::value) > 0, "the sample is drawn from the rows");
  for (const Row& row : rows) {
    require(!settings.metric->has_codes() || row.value.empty() ||
                row.value.size() == (input.settings.bits + 63) / 64 * 8,
            "a code has the width of the settings");
  }
  // A one-shot reader does not keep what a parser was given.
  if (options.one_shot && settings.metric->parser != nullptr) return;
  check_export(rows, input.settings);
  // The rows that showed how the first is read may have been deleted.
  if (rows.size() > 1) check_export({rows[0]}, input.settings);
}

void fuzz_ids(const formats::ReadAt& bytes, const formats::InputOptions& options, Reader reader) {
  const auto read = reader == Reader::ids ? formats::read_ids : formats::read_links;
  std::vector<std::string> ids;
  const auto keep = [&](const Strings& batch) {
    require(reader == Reader::ids || batch.size() % 2 == 0, "a link has two ends");
    for (const std::string_view id : batch.views()) ids.emplace_back(id);
  };
  if (!accepts([&] { read(bytes, options, keep); })) {
    require(ids.empty(), "a bad list is refused before its first batch");
    return;
  }

  std::string text;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    require(!ids[i].empty() && is_utf8(ids[i]), "an id is text");
    const bool opens = reader == Reader::ids || i % 2 == 0;
    append_json_string(text += reader == Reader::ids ? R"({"id":)" : opens ? R"({"a":)" : R"(,"b":)", ids[i]);
    if (reader == Reader::ids || !opens) text += "}\n";
  }
  const std::vector<std::string> first = std::exchange(ids, {});
  read(bytes_of(text), {.format = formats::Format::ndjson}, keep);
  require(ids == first, "ids written as JSON are read back");
}

}  // namespace

void fuzz(Choices input) {
  const auto reader = static_cast<Reader>(input.below(3));
  const index::Settings settings = choose_settings(input);
  const formats::InputOptions options = choose_options(input);
  const std::optional<std::string> text = choose_text(input);
  if (!text) return;
  if (reader == Reader::rows) {
    fuzz_rows(bytes_of(*text), settings, options);
  } else {
    fuzz_ids(bytes_of(*text), options, reader);
  }
}

}  // namespace nearjoin::fuzzing
