#include "index/join/backlog.h"

#include "base/coding.h"

namespace nearjoin::index {
namespace {

using formats::Rows;

constexpr std::array kOtherColumns{&Rows::ids, &Rows::originals, &Rows::metas, &Rows::sources};

}  // namespace

void Backlog::add(const Rows& rows, std::size_t row) {
  std::string packed;
  put_number(packed, rows.lines[row]);
  for (const auto column : kOtherColumns) put_bytes(packed, (rows.*column)[row]);
  others_.push_back(packed);
  values_.push_back(rows.values[row]);
}

Rows Backlog::rows_from(std::uint64_t first) {
  const ValueSpan values = values_from(first);
  Rows rows;
  for (const std::string_view packed : others_.read(first, values.size(), shares_.batch_bytes)) {
    Decoder decoder(packed);
    rows.values.push_back(values[rows.size()]);
    rows.lines.push_back(decoder.number());
    for (const auto column : kOtherColumns) (rows.*column).push_back(decoder.bytes());
  }
  return rows;
}

}  // namespace nearjoin::index
