#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "formats/row/rows.h"
#include "formats/row/splitter.h"
#include "formats/row/value_parser.h"

// The way in for users' text: a body or a file, in UTF-8 (see bytes/charsets.h), becomes checked rows.
namespace nearjoin::formats {

struct CheckedRows {
  RowSet rows;        // the good ones
  unsigned bits = 0;  // of hashes: as given, or as inferred
  std::uint64_t failed = 0;
  std::vector<RowError> errors;  // the first 100
  Framing framing;
  ColumnSet unusual_columns = 0;  // as ValueParser has them
};

// Reads everything once, in bounded memory. Throws bad_value, with lines, unless every row is good or
// `skip_errors` is set. The bytes must stay readable while the rows are in use. Hashes need no parser.
CheckedRows check_rows(const ReadAt& bytes, ValueFormat format, MakeParser make_parser,
                       const InputOptions& options);

// One value, as a query parameter gives it; where arrays are taken, a JSON array counts as one. Throws
// bad_value.
std::string read_value(std::string_view text, ValueFormat format, const MakeParser& make_parser,
                       std::optional<Encoding> encoding);

// Appends a record's value, in JSON, as users get it back.
void append_value_json(std::string& out, std::string_view value, std::string_view original,
                       ValueFormat format);

// Reads ids, a line each, in JSON or from a table, and hands them over in batches. Throws bad_value before
// the first batch if any is bad.
void read_ids(const ReadAt& bytes, const InputOptions& options,
              const std::function<void(const Strings&)>& visit);

// Reads links: JSON rows or a table with the fields a and b, or lines of two ids. Hands them over in batches
// of up to 16,384, where link i joins ends[2 * i] and ends[2 * i + 1]; repeats and links to self are left in.
// Throws bad_value, with lines, before the first batch if any row is bad.
void read_links(const ReadAt& bytes, const InputOptions& options,
                const std::function<void(const Strings& ends)>& visit);

}  // namespace nearjoin::formats
