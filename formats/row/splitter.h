#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/strings.h"
#include "formats/bytes/read_at.h"
#include "formats/row/input_options.h"
#include "formats/row/value_parser.h"

// A splitter cuts the bytes of one format into rows, and knows nothing of what their values mean.
namespace nearjoin::formats {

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

// What must surround the sources of some of the rows for them to make a file like the one they came from.
struct Framing {
  std::string content_type;
  std::string opening;
  std::string separator;
  std::string closing;
  std::string charset;  // as in InputOptions
};

struct TableHeader {
  char delimiter = ',';
  std::uint64_t line = 0;  // of the first row, if the table has no header
  Strings names;
  std::vector<std::size_t> value_columns;
  std::optional<std::size_t> id_column;
  std::string source;  // after what tells a spreadsheet how to read it: a byte-order mark, a sep= line
};

// How one input is cut.
struct Layout {
  Format format = Format::lines;
  std::string id_field = "id";
  std::string value_field = "value";
  std::vector<std::string> joined_fields;            // the names in `value_field`, if it has commas
  std::vector<std::string> object_fields;            // under a rule, the value is an object of these
  std::string read_as_field;                         // that says how the value is read; empty if none does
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
  bool cells_hold_objects = false;  // the table is an export, with each object in one cell
  bool may_omit_fields = false;     // of the object, unless they seem to be there under another name
  bool ids_follow_values = true;    // on a line, after whitespace
  bool row_a_line = true;           // if not, `line` is a row's position
};

class Splitter {
 public:
  virtual ~Splitter() = default;

  // Returns false after the last row. The views last until the thread next calls a splitter. Throws bad_value
  // for a fault that is not one row's alone.
  virtual bool next(RawRow& row) = 0;

  // Whether the rows so far belie the layout's `row_a_line`, so that they must be numbered anew.
  virtual bool misnumbered() const { return false; }

  // The framing is complete only after the last row.
  virtual Framing framing() const = 0;
};

// How to supply a field that this parameter names: the words before "one of the fields seen".
inline std::string remedy_by(std::string_view parameter) {
  if (parameter == "rule") return "have the rule name, or else rename,";
  return parameter.empty() ? "rename" : "set ⟦" + std::string(parameter) + "⟧ to";
}

}  // namespace nearjoin::formats
