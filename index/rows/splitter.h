#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "index/rows/input.h"
#include "index/rows/table_header.h"

// A splitter cuts the bytes of one format into rows, and knows nothing of what their values mean.
namespace nearjoin {

struct RawValue {
  enum class Kind : std::uint8_t { absent, text, integer, real, other };

  Kind kind = Kind::absent;  // null is absent too
  std::string_view text;     // a string without its escapes; any other kind as JSON
};

struct RawRow {
  std::uint64_t line = 0;
  RawValue id;
  RawValue value;
  std::string_view meta;
  std::string_view source;
  std::string_view json;           // of a JSON row, without its id if that is a key
  const Strings* cells = nullptr;  // of a table
  std::string problem;             // if not empty, the row is bad, and only `line` and `source` are set
};

// How one input is cut.
struct Layout {
  Format format = Format::lines;
  std::string id_field = "id";
  std::string value_field = "value";
  std::vector<std::string> joined_fields;            // the names in `value_field`, if it has commas
  std::string_view id_parameter = "id_field";        // what users call it; empty if they cannot set it
  std::string_view value_parameter = "value_field";  // likewise
  std::string_view if_no_field;                      // further advice for JSON that lacks one
  std::optional<TableHeader> header;                 // of a table that is not blank
  std::optional<std::uint64_t> header_line;          // as users gave it
  std::optional<Escape> escape;
  std::optional<std::vector<std::string>> missing;  // without it, a table's usual placeholders
  bool names_fields = true;   // if not, any header will do, and no field is the id or the value
  bool screens_cells = true;  // for placeholders, and for codes that were rounded
  bool is_keyed = false;      // the JSON is one object, with a row under each id
  bool id_field_required = false;
  bool value_field_required = true;  // if not, a table needs it or the id's
  bool header_may_repeat = true;     // if not, a row that reads like the header is a row
  bool takes_arrays = false;
  bool ids_follow_values = true;  // on a line, after whitespace
  bool row_a_line = true;         // if not, `line` is a row's position
};

class Splitter {
 public:
  virtual ~Splitter() = default;

  // False after the last row. The views last until the thread next calls a splitter. Throws bad_value for
  // a fault that is not one row's alone.
  virtual bool next(RawRow& row) = 0;

  // Whether the rows so far belie the layout's `row_a_line`, so that they must be numbered anew.
  virtual bool misnumbered() const { return false; }

  // Complete after the last row.
  virtual Framing framing() const = 0;
};

constexpr bool is_json(Format format) { return format == Format::json || format == Format::ndjson; }
constexpr bool is_table(Format format) { return format == Format::csv || format == Format::tsv; }
constexpr bool takes_arrays(Metric metric) {
  return metric == Metric::jaccard || metric == Metric::simhash || metric == Metric::none;
}

// How to supply a field that this parameter names: the words before "one of the fields seen".
std::string remedy_by(std::string_view parameter);

bool starts_as_json(const ReadAt& bytes);

// Completes a layout whose fields are named. Throws bad_value if a table lacks them.
void set_format(Layout& layout, const ReadAt& bytes, Format format, const InputOptions& options);

Layout layout_of(const ReadAt& bytes, const InputOptions& options, Metric metric);

// The arguments must outlive the splitter.
std::unique_ptr<Splitter> make_splitter(const ReadAt& bytes, const Layout& layout);
std::unique_ptr<Splitter> split_lines(const ReadAt& bytes, const Layout& layout);
std::unique_ptr<Splitter> split_json(const ReadAt& bytes, const Layout& layout);
std::unique_ptr<Splitter> split_table(const ReadAt& bytes, const Layout& layout, const TableHeader& header);

}  // namespace nearjoin
