#include "index/schemes/scheme.h"

#include <numeric>

#include "base/check.h"

namespace nearjoin::index {

RunBuffer entries_of(const Scheme& scheme, unsigned table, ValueSpan values, Stretch stretch,
                     KeyShare share) {
  DCHECK(stretch.begin <= stretch.end && stretch.end <= values.size());
  std::vector<Ref> positions(stretch.end - stretch.begin);
  std::iota(positions.begin(), positions.end(), stretch.begin);
  Entries entries(scheme.tables()[table].width, share);
  scheme.post(table, values.subspan(stretch.begin, positions.size()), positions, entries);
  return entries.sorted();
}

}  // namespace nearjoin::index
