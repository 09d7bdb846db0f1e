// Tables on their way through match: read whole, surveyed, learnt from and joined. A form feed begins a
// second table.

#include "base/parallel.h"
#include "index/matching/comparison.h"
#include "index/matching/row_parser.h"
#include "tests/fuzz/fuzz.h"

namespace nearjoin::fuzzing {
namespace {

using index::matching::Sheet;

constexpr std::uint64_t kMemory = 256 << 20;

formats::WholeTable table_in(std::string_view text) {
  formats::WholeTable table = formats::read_whole_table(bytes_of(text), {}, [](std::uint64_t) {});
  for (const formats::WholeTable::Column& column : table.columns)
    require(column.cells.size() == table.size(), "each row has a cell in each column");
  return table;
}

void match(const Sheet& sheet) {
  const nlohmann::json rule = index::matching::learn_rule(sheet, {}).rule;
  index::Settings settings;
  require(accepts([&] { settings = index::matching::settings_of_rule(rule); }), "a learnt rule is valid");
  index::matching::Comparison comparison(sheet, settings, {}, /*slack=*/0, kMemory, {});
  for (const auto [a, b, distance] : comparison.pairs())
    require(comparison.distance(a, b) == distance, "a pair is as far apart as the join says");
  if (sheet.second() != nullptr) {
    for (const index::matching::RowPair& pair : comparison.partners(comparison.furthest(), /*many=*/false))
      require(sheet.is_in_first(pair.a) && !sheet.is_in_first(pair.b), "partners are of different tables");
    return;
  }
  const std::vector<std::uint32_t> entities = comparison.entities(comparison.furthest(), {3, 10});
  for (std::size_t row = 0; row < sheet.size(); ++row) {
    require(entities[row] <= row && entities[entities[row]] == entities[row],
            "an entity is named after its first row");
  }
}

}  // namespace

void fuzz(Choices input) {
  set_thread_count(1);
  const std::string_view text = input.rest();
  const std::size_t cut = text.find('\f');
  accepts([&] {
    const formats::WholeTable first = table_in(text.substr(0, cut));
    if (cut == std::string_view::npos) return first.size() > 0 ? match(Sheet(first)) : void();
    const formats::WholeTable second = table_in(text.substr(cut + 1));
    if (first.size() > 0 && second.size() > 0) match(Sheet(first, second, {}));
  });
}

}  // namespace nearjoin::fuzzing
