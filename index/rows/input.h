#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/error.h"
#include "index/rows/rows.h"
#include "index/settings.h"

// The way in for users' text: a body or a file, in UTF-8 (see decode.h), becomes checked rows.
namespace nearjoin {

// Copies bytes from `offset` on into `out` and returns how many; fewer than asked only at the end.
using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<char> out)>;

enum class Format : std::uint8_t { json, ndjson, csv, tsv, lines };
enum class Encoding : std::uint8_t { hex, decimal, binary, base64 };
// How a table's cell holds a quote: doubled, after a backslash, or as it is because no cell is quoted.
enum class Escape : std::uint8_t { quote, backslash, none };

// In place of the header's line, for a table whose first row is data.
inline constexpr std::uint64_t kNoHeader = 0;

struct InputOptions {
  std::optional<Format> format;      // told from the first bytes, if not given
  std::optional<Encoding> encoding;  // of hashes written as text
  std::optional<std::string> id_field;
  std::optional<std::string> value_field;           // several, with commas between them, are joined
  std::optional<std::uint64_t> header;              // the line of a table's header
  std::optional<std::vector<std::string>> missing;  // the texts that mean "no value"
  std::optional<Escape> escape;                     // without it, quotes that are in doubt are refused
  std::string charset;                              // that the text was decoded from; empty for UTF-8
  bool form_encoded = false;  // the body came as curl -d sends it, so its newlines may be lost
  bool skip_errors = false;   // leave out bad rows instead of refusing all
  bool ids_from_lines = false;
  bool one_shot = false;    // for dedup and join, where a form-encoded body with no newline is refused
  bool infer_bits = false;  // take the width from the longest hash, not from the settings
  bool keep_sources = false;
  bool keep_originals = false;  // which a one-shot join otherwise does without
};

// What must surround the sources of some of the rows for them to make a file like the one they came from.
struct Framing {
  std::string content_type;
  std::string opening;
  std::string separator;
  std::string closing;
  std::string charset;  // as in InputOptions
};

struct Input {
  RowSet rows;        // the good ones
  Settings settings;  // as given, with the inferred width
  std::uint64_t failed = 0;
  std::vector<RowError> errors;  // the first 100
  Framing framing;
};

// Reads everything once, in bounded memory. Throws bad_value, with lines, unless every row is good or
// `skip_errors` is set. The bytes must stay readable while the rows are in use.
Input check_input(const ReadAt& bytes, const Settings& settings, const InputOptions& options);

// One value, as a query parameter gives it; where values are sets, a JSON array counts as one. Throws
// bad_value.
std::string parse_value(std::string_view text, const Settings& settings, std::optional<Encoding> encoding);

// Appends a record's value, in JSON, as users get it back.
void append_value_json(std::string& out, std::string_view value, std::string_view original,
                       const Settings& settings);

// Reads ids, a line each, in JSON or from a table, and hands them over in batches. Throws bad_value before
// the first batch if any is bad.
void read_ids(const ReadAt& bytes, const InputOptions& options,
              const std::function<void(const Strings&)>& visit);

// These throw bad_request, listing the choices.
Format format_named(std::string_view name);
Encoding encoding_named(std::string_view name);
Escape escape_named(std::string_view name);

}  // namespace nearjoin
