#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/row/value_parser.h"

namespace nearjoin::formats {

enum class Format : std::uint8_t { json, ndjson, csv, tsv, lines };
enum class Encoding : std::uint8_t { hex, decimal, binary, base64 };
// How a table's cell holds a quote: doubled, after a backslash, or as it is because no cell is quoted.
enum class Escape : std::uint8_t { quote, backslash, none };

// What users call them, in the order of the enumerators.
inline constexpr std::array<std::string_view, 5> kFormatNames{"json", "ndjson", "csv", "tsv", "lines"};
inline constexpr std::array<std::string_view, 4> kEncodingNames{"hex", "decimal", "binary", "base64"};
inline constexpr std::array<std::string_view, 3> kEscapeNames{"quote", "backslash", "none"};

constexpr bool is_json(Format format) { return format == Format::json || format == Format::ndjson; }
constexpr bool is_table(Format format) { return format == Format::csv || format == Format::tsv; }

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
  bool keep_originals = false;    // which a one-shot join otherwise does without
  ColumnSet doubted_columns = 0;  // in which no convention is presumed
};

}  // namespace nearjoin::formats
