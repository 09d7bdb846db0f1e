#pragma once

#include <deque>
#include <vector>

#include "base/query_context.h"
#include "formats/row/rows.h"

namespace nearjoin::index {

// All the rows of a one-shot join, but for those with an empty value, which match nothing.
class LoadedRows {
 public:
  LoadedRows(const formats::RowSet& rows, const QueryContext& context);
  LoadedRows(const LoadedRows&) = delete;
  LoadedRows& operator=(const LoadedRows&) = delete;

  Strings ids;
  std::vector<std::uint32_t> value_of;   // for each row, its place in `values`
  std::vector<std::string_view> values;  // distinct, oldest first

 private:
  std::deque<Values> batches_;  // in which the values lie
};

}  // namespace nearjoin::index
