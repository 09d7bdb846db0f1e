#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "formats/row/rows.h"

namespace nearjoin {

// The fields mean what those of Rows mean.
struct PlainRow {
  std::string id;
  std::string value;
  std::string meta;
};

// The rows' lines count from 1.
inline formats::RowSet row_set_of(std::vector<PlainRow> plain) {
  formats::RowSet set;
  set.count = plain.size();
  const std::size_t sample_step = plain.size() / formats::kSampleSize + 1;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    set.bytes += plain[i].id.size() + plain[i].value.size();
    if (i % sample_step == 0 && !plain[i].value.empty()) set.sample.push_back(plain[i].value);
  }
  set.read = [all = std::make_shared<const std::vector<PlainRow>>(std::move(plain))](
                 std::size_t batch_rows, const std::function<void(const formats::Rows&)>& visit) {
    for (std::size_t next = 0; next < all->size();) {
      formats::Rows rows;
      while (next < all->size() && rows.size() < batch_rows) {
        const PlainRow& row = (*all)[next++];
        rows.lines.push_back(next);
        rows.ids.push_back(row.id);
        rows.values.push_back(row.value);
        rows.originals.push_back("");
        rows.metas.push_back(row.meta);
        rows.sources.push_back("");
      }
      visit(rows);
    }
  };
  return set;
}

}  // namespace nearjoin
