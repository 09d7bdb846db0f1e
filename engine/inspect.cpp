// The verb inspect. It finds the layout without being told a field, profiles each column, and suggests
// settings for the column that tells most rows apart.

#include <bit>
#include <map>
#include <nlohmann/json.hpp>

#include "base/memory_claim.h"
#include "base/text.h"
#include "engine/reading.h"
#include "engine/verbs.h"
#include "formats/column_profile.h"
#include "formats/layouts.h"
#include "formats/named_cells.h"
#include "formats/row/cell_screen.h"
#include "formats/row/faults.h"
#include "formats/table/table_outline.h"

namespace nearjoin::engine {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kSampleRows = 5;
constexpr std::size_t kSampleCellBytes = 1000;
constexpr std::size_t kMostJsonColumns = 1000;
constexpr std::size_t kHashesKept = std::size_t{1} << 20;  // by all columns together, to count distinct cells

// Takes rows of any format apart into named cells, and profiles each column.
class Profiler {
 public:
  explicit Profiler(const formats::Layout& layout)
      : layout_(layout),
        placeholders_(layout.missing.value_or(layout.header ? formats::usual_placeholders()
                                                            : std::vector<std::string>())) {
    if (!layout.header) return;
    for (const std::string_view name : layout.header->names.views())
      columns.push_back({.name = std::string(name)});
  }

  void add(const formats::RawRow& row) {
    claim_memory(bytes_to_profile(row));
    if (++rows <= kSampleRows) sample.push_back(Json::object());
    if (layout_.header) {
      for (std::size_t i = 0; i < columns.size(); ++i)
        add_cell(columns[i], i < row.cells->size() ? (*row.cells)[i] : "");
      return;
    }
    walker_.walk(row, [&](const std::string& name, std::string_view cell, bool is_list) {
      add_cell(name, cell, is_list);
    });
  }

  std::uint64_t rows = 0;
  std::vector<formats::ColumnProfile> columns;
  Json sample = Json::array();

 private:
  // A profile keeps up to twice its share of the hashes, in a vector with room to grow.
  std::uint64_t bytes_to_profile(const formats::RawRow& row) const {
    constexpr std::uint64_t kBytesForAHash = 16;
    constexpr std::uint64_t kBytesForAColumn = 2048;  // with its part of the answer
    constexpr std::uint64_t kCopiesOfARow = 12;
    return kBytesForAHash * std::min<std::uint64_t>(std::bit_ceil(rows * columns.size()), 2 * kHashesKept) +
           kBytesForAColumn * columns.size() + kCopiesOfARow * row.source.size();
  }

  void add_cell(const std::string& name, std::string_view cell, bool is_list) {
    if (!places_.contains(name)) {
      if (columns.size() == kMostJsonColumns) return;
      places_[name] = columns.size();
      columns.push_back({.name = name});
    }
    add_cell(columns[places_[name]], cell, is_list);
  }

  void add_cell(formats::ColumnProfile& column, std::string_view cell, bool is_list = false) {
    if (rows <= kSampleRows) sample.back().emplace(column.name, cell.substr(0, kSampleCellBytes));
    if (!trimmed(cell).empty() && !formats::is_among(placeholders_, cell))
      column.add(cell, is_list, std::max<std::size_t>(kHashesKept / columns.size(), 16));
  }

  const formats::Layout& layout_;
  std::vector<std::string> placeholders_;
  std::map<std::string, std::size_t> places_;
  formats::CellWalker walker_{layout_};
};

// Hashes come first, and then the text that tells most rows apart.
double promise_of(formats::ColumnProfile& column) {
  constexpr double kEnoughBytes = 40;
  if (column.filled == 0 || column.name.empty()) return 0;
  if (formats::is_named_like_an_id(column.name)) return 1e-9;
  if (column.kind() == "hash") return 1e18;
  const double mean_bytes = static_cast<double>(column.bytes) / static_cast<double>(column.filled);
  return static_cast<double>(column.distinct.count()) * std::min(mean_bytes, kEnoughBytes) *
         (column.kind() == "number" ? 0.01 : 1);
}

Json settings_for(const formats::ColumnProfile& column) {
  if (const auto encoding = column.hash_encoding()) {
    const std::size_t bits = encoding == formats::Encoding::hex      ? 4 * column.longest
                             : encoding == formats::Encoding::binary ? column.longest
                                                                     : 64;
    return {{"metric", "hamming"},
            {"radius", bits >= 256 ? bits / 8 - 1 : bits / 16},
            {"encoding", formats::kEncodingNames[static_cast<std::size_t>(*encoding)]}};
  }
  const std::uint64_t words = column.words / std::max<std::uint64_t>(column.filled, 1);
  if (words < 4 && column.lists == 0) return {{"metric", "osa"}, {"radius", 1}, {"ignore", "case,spaces"}};
  return {{"metric", "jaccard"},
          {"similarity", 0.8},
          {"tokens", words >= 50 ? "words:3" : "words"},
          {"ignore", "case"}};
}

Json suggestion(Profiler& profiler, const formats::Layout& layout, const formats::InputOptions& options) {
  std::vector<formats::ColumnProfile>& columns = profiler.columns;
  if (columns.empty()) return Json::object();
  auto value = std::ranges::find(columns, options.value_field, &formats::ColumnProfile::name);
  const auto promise = [&](formats::ColumnProfile& column) {
    return std::ranges::count(columns, column.name, &formats::ColumnProfile::name) > 1 ? 0
                                                                                       : promise_of(column);
  };
  if (value == columns.end()) value = std::ranges::max_element(columns, {}, promise);
  Json settings = settings_for(*value);
  if (layout.format == formats::Format::lines) return settings;

  if (layout.header || value->name != "value" || options.value_field)
    settings["value_field"] = options.value_field.value_or(value->name);
  const auto id = std::ranges::find_if(columns, [&](const formats::ColumnProfile& column) {
    return formats::is_named_like_an_id(column.name) && column.filled == profiler.rows &&
           !column.distinct.any_repeat();
  });
  if (options.id_field || (id != columns.end() && !layout.is_keyed))
    settings["id_field"] = options.id_field ? *options.id_field : id->name;
  return settings;
}

std::string_view format_name(const formats::Layout& layout, const formats::Framing& framing) {
  if (layout.header) return layout.header->delimiter == '\t' ? "tsv" : "csv";
  if (formats::is_json(layout.format)) return framing.content_type == "application/json" ? "json" : "ndjson";
  return formats::kFormatNames[static_cast<std::size_t>(layout.format)];
}

}  // namespace

void inspect_rows(const formats::ReadAt& bytes, const formats::InputOptions& options,
                  formats::OutputBuffer& out) {
  const formats::Layout layout = formats::guess_layout(bytes, options);
  if (layout.header && !options.header && !options.value_field &&
      std::ranges::any_of(layout.header->names.views(), formats::looks_like_data)) {
    formats::InputOptions headless = options;
    headless.header = formats::kNoHeader;
    return inspect_rows(bytes, headless, out);
  }
  if (options.form_encoded && !formats::is_json(layout.format) && formats::lacks_line_ends(bytes))
    formats::refuse_flattened({});
  Profiler profiler(layout);
  formats::Faults faults;
  formats::RawRow row;
  const auto splitter = formats::make_splitter(bytes, layout);
  while (splitter->next(row)) row.problem.empty() ? profiler.add(row) : faults.add(row);
  if (faults.count > 0) faults.refuse();

  const bool has_header = layout.header && options.header != formats::kNoHeader;
  Json answer{{"format", splitter->misnumbered() ? "json" : format_name(layout, splitter->framing())},
              {"header", has_header ? Json(layout.header->line) : Json()},
              {"rows", profiler.rows},
              {"columns", Json::array()},
              {"sample", std::move(profiler.sample)}};
  for (formats::ColumnProfile& column : profiler.columns) {
    const std::uint64_t distinct = column.distinct.count();
    answer["columns"].push_back(
        {{"name", column.name},
         {"kind", column.kind()},
         {"filled", column.filled},
         {"distinct", column.distinct.any_repeat() ? std::min(distinct, column.filled) : column.filled}});
  }
  Json& settings = answer["settings"] = suggestion(profiler, layout, options);
  if (options.header) settings["header"] = has_header ? answer["header"] : Json("none");
  // A cell of the sample may have been cut within a character.
  out.append(answer.dump(-1, ' ', false, Json::error_handler_t::ignore));
  out.push_back('\n');
}

void inspect(Call& call) {
  Text text(call);
  text.read("inspecting", [&](const formats::ReadAt& bytes) {
    // A file whose name promises lines may hold a table, whose columns are yet to be named.
    if (!call.options.text("format") && text.options.format == formats::Format::lines &&
        !formats::starts_as_json(bytes))
      text.options.format.reset();
    inspect_rows(bytes, text.options, call.out);
  });
}

}  // namespace nearjoin::engine
