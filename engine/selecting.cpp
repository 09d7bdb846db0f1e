#include "engine/selecting.h"

#include <fmt/core.h>

#include "base/text.h"
#include "index/join/grouping.h"
#include "index/meta/across.h"
#include "index/numbers/numeral.h"

namespace nearjoin::engine {
namespace {

std::optional<std::string> across_from(const Parameters& parameters) {
  if (parameters.text("across") == "") refuse("'⟦across⟧' must name a field of meta");
  return parameters.text("across");
}

}  // namespace

index::Filter filter_from(const Parameters& parameters) {
  const auto json = parameters.text("filter");
  return json ? index::Filter(*json) : index::Filter();
}

index::Cohesion cohesion_from(const Parameters& parameters) {
  constexpr int kMostDecimals = 19;
  const std::string given = parameters.value("cohesion");
  const auto share = index::Numeral::read(given);
  const std::int64_t decimals = share ? std::ssize(share->digits) - share->exponent : 0;
  if (!share || share->sign < 0 || share > index::Numeral::read("1") || decimals > kMostDecimals) {
    refuse(
        fmt::format("'⟦cohesion⟧' must be a number from 0 to 1 with up to {} decimals, such as 0.3, not {}",
                    kMostDecimals, excerpt(given)));
  }
  index::Cohesion cohesion{.numerator = share->sign == 0 ? 0 : std::stoull(share->digits)};
  for (std::int64_t i = 0; i < decimals; ++i) cohesion.denominator *= 10;
  return cohesion;
}

std::uint64_t memory_to_group(index::Cohesion cohesion, const index::Settings& settings,
                              const formats::RowSet& rows) {
  const std::uint64_t to_join = index::memory_to_join(settings, rows);
  return cohesion.is_zero() ? to_join : 2 * std::max(to_join, index::Grouping::memory_for(rows.count));
}

void pairs_across(const Parameters& parameters, index::OneShot join, const formats::RowSet& rows,
                  const index::PairSink& sink) {
  const auto field = across_from(parameters);
  if (!field) return join.pairs(rows, sink);
  join.side_of = index::field_in_id;
  join.pairs(index::with_field_in_ids(rows, *field), index::only_across(sink));
}

void pairs_across(const Parameters& parameters, index::OneShot join, const formats::RowSet& left,
                  const formats::RowSet& right, const index::PairSink& sink) {
  const auto field = across_from(parameters);
  if (!field) return join.cross(left, right, sink);
  join.side_of = index::field_in_id;
  join.cross(index::with_field_in_ids(left, *field), index::with_field_in_ids(right, *field),
             index::only_across(sink));
}

}  // namespace nearjoin::engine
