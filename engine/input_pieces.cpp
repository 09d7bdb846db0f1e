#include "engine/input_pieces.h"

#include <nlohmann/json.hpp>

#include "formats/layouts.h"
#include "formats/table/cell_reader.h"

namespace nearjoin::engine {

bool rows_go_by_line(const index::Input& input) { return input.framing.content_type != "application/json"; }

nlohmann::json layout_of_pieces(const formats::ReadAt& start, JoinInput reading) try {
  const index::Input input = reading.check(start);
  if (input.rows.count == 0 || !rows_go_by_line(input)) return nullptr;
  const formats::Layout layout = formats::layout_of(start, reading.options, reading.settings.metric->values);
  if (!layout.header)
    return {{"format", formats::is_json(layout.format) ? "ndjson" : "lines"}, {"header", nullptr}};

  // Without a header the rows set the width, and a backslash may continue a cell below its line.
  if (reading.options.header == formats::kNoHeader || reading.options.escape == formats::Escape::backslash)
    return nullptr;
  const char delimiter = layout.header->delimiter;
  if (delimiter != formats::kNoDelimiter &&
      std::string_view(",;\t|").find(delimiter) == std::string_view::npos)
    return nullptr;
  reading.options.header = layout.header->line;
  const auto named = formats::layout_of(start, reading.options, reading.settings.metric->values).header;
  if (!named || named->delimiter != delimiter) return nullptr;
  return {{"format", layout.format == formats::Format::tsv ? "tsv" : "csv"}, {"header", named->line}};
} catch (const Error&) {
  // The start may end within a row. If a row is bad, reading the whole will say so.
  return nullptr;
}

}  // namespace nearjoin::engine
