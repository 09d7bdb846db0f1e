// date: a value is the number of its day, so dates are measured and indexed as numbers are.

#include "index/metrics/common.h"
#include "index/metrics/convention_setting.h"
#include "index/numbers/date_parser.h"
#include "index/schemes/numbers/cells.h"

namespace nearjoin::index {
namespace {

constexpr Setting kDateOrderSetting = convention_setting<kDateOrders, &Settings::date_order>();

}  // namespace

const Metric kDate{
    .name = "date",
    .summary = "dates, by the days between them",
    .settings = {&kRadiusSetting, &kDateOrderSetting},
    .values = formats::ValueKind::text,
    .parser =
        [](const Settings& settings, bool gives_originals) {
          return make_date_parser(static_cast<unsigned>(settings.date_order), gives_originals);
        },
    .has_conventions = true,
    .verifier = numbers::verifier,
    .schemes = numbers::schemes,
};

}  // namespace nearjoin::index
