#include "engine/exclusion.h"

#include "base/coding.h"
#include "formats/input.h"

namespace nearjoin::engine {
namespace {

using Visit = std::function<void(const formats::Rows&)>;

formats::RowSet with_positions_as_ids(formats::RowSet set) {
  set.read = [read = set.read](std::size_t batch_rows, const Visit& visit) {
    std::uint64_t position = 0;
    read(batch_rows, [&](formats::Rows rows) {
      rows.ids.clear();
      for (std::size_t row = 0; row < rows.size(); ++row) {
        std::string id;
        put_number(id, position++);
        rows.ids.push_back(id);
      }
      visit(rows);
    });
  };
  return set;
}

}  // namespace

Exclusion::Exclusion(const index::OneShot& join, const formats::RowSet& rows, const formats::RowSet& others)
    : format_(join.settings.value_format()) {
  const index::PairSink note = [&](std::string_view other, std::string_view id, index::Distance distance) {
    const std::uint64_t position = Decoder(id).number();
    if (const Match best = matches_[position]; best.id != 0 && best.distance <= distance) return;
    ids_.push_back(other);
    matches_.set(position, {distance, ids_.size()});
  };
  join.cross(others, with_positions_as_ids(rows), note);
}

std::optional<index::Duplicate> Exclusion::match_of(std::uint64_t position) {
  const Match match = matches_[position];
  if (match.id == 0) return std::nullopt;
  return index::Duplicate{ids_[match.id - 1], match.distance};
}

formats::RowSet Exclusion::blanked(const formats::RowSet& rows, bool have_originals) {
  formats::RowSet set = rows;
  set.read = [this, have_originals, read = rows.read](std::size_t batch_rows, const Visit& visit) {
    std::uint64_t position = 0;
    read(batch_rows, [&](formats::Rows batch) {
      const Values values = std::exchange(batch.values, {});
      const Strings originals = std::exchange(batch.originals, {});
      for (std::size_t row = 0; row < batch.size(); ++row) {
        const bool has_match = matches_[position++].id != 0;
        std::string json;
        if (has_match && have_originals)
          formats::append_value_json(json, values[row], originals[row], format_);
        batch.values.push_back(has_match ? std::string_view() : values[row]);
        batch.originals.push_back(has_match ? std::string_view(json) : originals[row]);
      }
      visit(batch);
    });
  };
  return set;
}

}  // namespace nearjoin::engine
