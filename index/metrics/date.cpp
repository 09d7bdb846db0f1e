#include "index/metrics/common.h"
#include "index/schemes/edit/schemes.h"

namespace nearjoin::index {
namespace {

constexpr EditModel kEdits{.substitutes = true, .swaps = true};

}  // namespace

const Metric kDate{
    .name = "date",
    .summary = "short texts, by edits, where a swap of neighbours is one",
    .settings = {&kRadiusSetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings&) { return edit::verifier(kEdits); },
    .schemes = [] { return edit::schemes(kEdits); },
};

}  // namespace nearjoin::index
